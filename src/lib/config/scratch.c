#include "lib/config/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#define SPARE_FILE "reserve"
#define SPARE_BYTES (1 << 20)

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

void scratch_keep_spare(const char *scratch_dir)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" SPARE_FILE, scratch_dir);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && posix_fallocate(fd, 0, SPARE_BYTES) != 0)
        unlink(path);
}

void scratch_release_spare(const char *scratch_dir)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" SPARE_FILE, scratch_dir);
    unlink(path);
}
