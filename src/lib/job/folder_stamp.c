#include "lib/job/folder_stamp.h"

#include <fcntl.h>
#include <sys/stat.h>

struct folder_stamp folder_stamp_of(const char *folder)
{
    AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return folder_stamp_of_open(fd);
}

struct folder_stamp folder_stamp_of_open(int fd)
{
    struct statx status;
    /* NFS would otherwise answer from a cache that may be a minute old. */
    int flags = AT_EMPTY_PATH | AT_STATX_FORCE_SYNC;
    if (fd < 0 || statx(fd, "", flags, STATX_INO | STATX_CTIME, &status) < 0)
        return (struct folder_stamp){0};
    uint64_t changed = (uint64_t)status.stx_ctime.tv_sec * 1000000000 + status.stx_ctime.tv_nsec;
    return (struct folder_stamp){true, (int64_t)status.stx_ino, (int64_t)changed};
}

void folder_stamp_to_json(json_object *object, const struct folder_stamp *stamp)
{
    json_set_flag(object, "exists", stamp->exists);
    json_set_integer(object, "inode", stamp->inode);
    json_set_integer(object, "changed_ns", stamp->changed_ns);
}

struct folder_stamp folder_stamp_from_json(const json_object *object)
{
    return (struct folder_stamp){json_flag(object, "exists"), json_integer(object, "inode"),
                                 json_integer(object, "changed_ns")};
}
