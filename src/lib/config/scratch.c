#include "lib/config/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#define RESERVE_FILE "reserve"
#define RESERVE_BYTES (1 << 20)
#define LEAST_FREE_BYTES (16U << 20)

const char *stream_name(enum stream stream)
{
    return stream == STREAM_STDOUT ? "stdout" : "stderr";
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
