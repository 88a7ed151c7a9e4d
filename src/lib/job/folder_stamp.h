/* What tells a folder from a copy of it, also through NFS. sbatch asks erosd for its own. */
#ifndef EROS_JOB_FOLDER_STAMP_H
#define EROS_JOB_FOLDER_STAMP_H

#include "lib/base/json.h"

struct folder_stamp {
    bool exists;
    int64_t inode;
    int64_t changed_ns;
};

struct folder_stamp folder_stamp_of(const char *folder);
/* The same for one that is open. */
struct folder_stamp folder_stamp_of_open(int fd);

void folder_stamp_to_json(json_object *object, const struct folder_stamp *stamp);
struct folder_stamp folder_stamp_from_json(const json_object *object);

#endif
