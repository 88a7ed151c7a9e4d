#include "plan/scratch.h"

#include <sys/statvfs.h>

#include "base/text.h"

#define LEAST_FREE_BYTES (16U << 20)

const char *stream_name(enum stream stream)
{
    return stream == STREAM_STDOUT ? "stdout" : "stderr";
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
