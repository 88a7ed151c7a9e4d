/* What tells a folder from a copy of it, also through NFS. sbatch and erosd compare theirs. */
#ifndef EROS_JOB_FOLDER_STAMP_H
#define EROS_JOB_FOLDER_STAMP_H

#include "lib/base/json.h"

/* Takes {"path": FOLDER}, and gives the stamp as the sender would find it on the controller. */
#define FOLDER_STAMP_ROUTE "/v1/folder"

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
