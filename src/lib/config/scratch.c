#include "lib/config/scratch.h"

#include <endian.h>
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/root_folder.h"
#include "lib/base/text.h"

#define RESERVE_FILE "reserve"
#define RESERVE_BYTES (1 << 20)
#define LEAST_FREE_BYTES (16U << 20)

const char *stream_name(enum stream stream)
{
    return stream == STREAM_STDOUT ? "stdout" : "stderr";
}

/* A default ACL overrides the job's umask. Without one, the launcher mends the mode a bit later. */
static void make_new_files_private(const char *folder)
{
    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[3];
    } acl = {{htole32(POSIX_ACL_XATTR_VERSION)},
             {{.e_tag = htole16(ACL_USER_OBJ), .e_perm = htole16(ACL_READ | ACL_WRITE)},
              {.e_tag = htole16(ACL_GROUP_OBJ)},
              {.e_tag = htole16(ACL_OTHER)}}};
    setxattr(folder, "system.posix_acl_default", &acl, sizeof acl, 0);
}

int scratch_create_inbox(const char *scratch_dir, struct error *error)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" SCRATCH_INBOX, scratch_dir);
    if (root_folder_create(scratch_dir, 0755, error) < 0 || folder_create(path, 0755, error) < 0)
        return -1;
    make_new_files_private(path);
    return chmod(path, S_ISVTX | 0733) < 0 ? fail_errno(error, "cannot open %s to users", path) : 0;
}

void scratch_inbox_path(char path[PATH_MAX], const char *scratch_dir, const char *job_id,
                        const char *token, enum stream stream)
{
    text_put(path, PATH_MAX, "%s/" SCRATCH_INBOX "/%s-%s.%s", scratch_dir, job_id, token,
             stream_name(stream));
}

void scratch_path(char path[PATH_MAX], const char *scratch_dir, const char *key, const char *part)
{
    text_put(path, PATH_MAX, "%s/%s/%s", scratch_dir, key, part);
}

void scratch_log_path(char path[PATH_MAX], const char *scratch_dir, const char *key,
                      enum stream stream)
{
    text_put(path, PATH_MAX, "%s/%s/" SCRATCH_JOB "/%s", scratch_dir, key, stream_name(stream));
}

bool scratch_is_full(const char *scratch_dir)
{
    struct statvfs disk;
    return statvfs(scratch_dir, &disk) == 0 && disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES;
}

void scratch_keep_reserve(const char *scratch_dir)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" RESERVE_FILE, scratch_dir);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && posix_fallocate(fd, 0, RESERVE_BYTES) != 0)
        unlink(path);
}

void scratch_release_reserve(const char *scratch_dir)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" RESERVE_FILE, scratch_dir);
    unlink(path);
}
