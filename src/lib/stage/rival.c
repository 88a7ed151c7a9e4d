#include "lib/stage/rival.h"

#include <fcntl.h>
#include <string.h>

#include "lib/base/text.h"

#define MILLISECOND 1000000 /* in nanoseconds */

static long marked_nanoseconds(const struct stat *status, const char *path, int64_t job_id)
{
    char facts[128];
    long whole = status->st_mtim.tv_nsec / MILLISECOND * MILLISECOND;
    TEXT_PUT(facts, "%jd %ld %ju %jd %jd", (intmax_t)status->st_mtim.tv_sec, whole,
             (uintmax_t)status->st_ino, (intmax_t)status->st_size, (intmax_t)job_id);
    uint64_t hash = text_hash(text_hash(TEXT_HASH_START, facts), basename(path));
    return whole + 1 + (long)(hash % (MILLISECOND - 1));
}

void rival_mark(const char *path, const char *final_path, int64_t job_id)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return;
    struct timespec marked = {status.st_mtim.tv_sec,
                              marked_nanoseconds(&status, final_path, job_id)};
    utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, marked},
              AT_SYMLINK_NOFOLLOW);
}

bool rival_is_marked(const struct stat *status, const char *path, int64_t job_id)
{
    return status->st_mtim.tv_nsec == marked_nanoseconds(status, path, job_id);
}

static bool has_content(const char *full, const struct stat *status, const struct entry *entry)
{
    char found[PATH_MAX] = "";
    struct error unreadable;
    if (!entry || entry->is_folder)
        return false;
    if (entry->link)
        return readlink(full, found, sizeof found - 1) > 0 && text_equal(found, entry->link);
    if (!S_ISREG(status->st_mode) || status->st_size != entry->size)
        return false;
    AUTO_CLOSE int fd = identity_open(NULL, full, O_RDONLY, 0, &unreadable);
    return fd >= 0 && digest_file(found, fd, entry->size, NO_COPY) >= 0 &&
           text_equal(found, entry->digest);
}

enum rival rival_find(const struct rivalry *rivalry, const struct entry *entry)
{
    char full[PATH_MAX];
    struct stat status;
    struct error too_long;
    ACT_AS(rivalry->tree->user);
    if (entry->is_folder || tree_path(full, rivalry->tree, entry->path, &too_long) < 0 ||
        lstat(full, &status) < 0)
        return RIVAL_NONE;
    if (S_ISDIR(status.st_mode))
        return entry->link ? RIVAL_FOLDER : RIVAL_NONE;
    if (!time_is_before(rivalry->pinned, status.st_ctim) ||
        rival_is_marked(&status, full, rivalry->job_id) ||
        (!rivalry->is_late && rival_is_marked(&status, full, ANY_JOB)))
        return RIVAL_NONE;
    if (has_content(full, &status, entry))
        return RIVAL_SAME;
    /* A change of mode, or a checkout and back, loses nothing that the job did not have. */
    return has_content(full, &status, manifest_find(rivalry->inputs, entry->path)) ? RIVAL_NONE
                                                                                   : RIVAL_EDITED;
}
