#include "lib/stage/conflict.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/digest_cache.h"
#include "lib/stage/travel.h"

#define MILLISECOND 1000000 /* in nanoseconds */

static long marked_nanoseconds(const struct stat *status, const char *path, int64_t mark)
{
    char facts[128];
    long whole = status->st_mtim.tv_nsec / MILLISECOND * MILLISECOND;
    TEXT_PUT(facts, "%jd %ld %ju %jd %jd", (intmax_t)status->st_mtim.tv_sec, whole,
             (uintmax_t)status->st_ino, (intmax_t)status->st_size, (intmax_t)mark);
    uint64_t hash = text_hash(text_hash(TEXT_HASH_START, facts), basename(path));
    return whole + 1 + (long)(hash % (MILLISECOND - 1));
}

void mark_put(const char *path, const char *final_path, int64_t mark)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return;
    struct timespec marked = {status.st_mtim.tv_sec, marked_nanoseconds(&status, final_path, mark)};
    utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, marked},
              AT_SYMLINK_NOFOLLOW);
}

bool mark_is_on(const struct stat *status, const char *path, int64_t mark)
{
    return status->st_mtim.tv_nsec == marked_nanoseconds(status, path, mark);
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
    if (digest_cache_recall(status, found))
        return text_equal(found, entry->digest);
    AUTO_CLOSE int fd = identity_open(NULL, full, O_RDONLY, 0, &unreadable);
    return fd >= 0 && digest_file(found, fd, entry->size, NO_COPY) >= 0 &&
           text_equal(found, entry->digest);
}

/* Positive, so that it is neither ANY_JOB nor a live file's. */
static int64_t mark_of_input(const struct entry *input)
{
    const char *content = input->link ? input->link : input->digest;
    return 1 + (int64_t)(text_hash(TEXT_HASH_START, content) >> 2);
}

static const struct entry *find_input(const struct destination *destination,
                                      const struct entry *entry)
{
    const struct entry *input = manifest_find(destination->inputs, entry->path);
    return input && !input->is_folder ? input : NULL;
}

bool destination_path(char full[PATH_MAX], const struct destination *destination,
                      const struct entry *entry)
{
    char real[PATH_MAX];
    struct stat status;
    struct error too_long;
    const struct entry *input = find_input(destination, entry);
    if (tree_path(full, destination->tree, entry->path, &too_long) < 0)
        *full = '\0';
    if (!input || input->link || !entry_is_file(entry))
        return false;
    ACT_AS(destination->tree->user);
    return lstat(full, &status) == 0 && S_ISLNK(status.st_mode) && realpath(full, real) &&
           lstat(real, &status) == 0 && S_ISREG(status.st_mode) &&
           text_put(full, PATH_MAX, "%s", real);
}

static bool is_implicit(const struct destination *destination, const struct entry *entry)
{
    return json_flag(destination->record, "implicit_outputs") &&
           !job_list_covers(destination->record, "live", entry->path);
}

/*
 * Of jobs that run at once, the last to end wins where a directive names the output. Otherwise it
 * does only if no input covers the path, since there each job may have added to what it found.
 */
static bool may_overtake(const struct destination *destination, const struct entry *entry)
{
    struct travel outward = {.tree = destination->tree, .record = destination->record};
    return !destination->is_late &&
           (!is_implicit(destination, entry) || !travel_covers(&outward, entry->path));
}

static enum conflict judge(const struct destination *destination, const struct entry *entry,
                           const char *full, const struct stat *status)
{
    const struct entry *input = find_input(destination, entry);
    bool is_old = !time_is_before(destination->pinned, status->st_ctim);
    bool is_of_jobs = mark_is_on(status, full, ANY_JOB);
    bool is_of_same_input = input && mark_is_on(status, full, mark_of_input(input));
    if ((is_of_jobs || is_of_same_input) && may_overtake(destination, entry))
        return CONFLICT_NONE;
    if (!input && is_old && (is_of_jobs || !is_implicit(destination, entry)))
        return CONFLICT_NONE;
    /* A link may have travelled with another text, or as its target. */
    if (input && is_old && S_ISLNK(status->st_mode))
        return CONFLICT_NONE;
    /* A change of mode, or a checkout and back, loses nothing that the job did not have. */
    if (has_content(full, status, input))
        return CONFLICT_NONE;
    if (has_content(full, status, entry))
        return CONFLICT_SAME;
    return !input && is_old ? CONFLICT_UNSEEN : CONFLICT_EDITED;
}

static bool may_replace(const char *full)
{
    char folder[PATH_MAX];
    TEXT_PUT(folder, "%s", full);
    path_to_parent(folder);
    return faccessat(AT_FDCWD, full, W_OK, AT_EACCESS) == 0 &&
           faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS) == 0;
}

enum conflict conflict_find(const struct destination *destination, const struct entry *entry)
{
    char full[PATH_MAX];
    struct stat status;
    bool is_through_link = destination_path(full, destination, entry);
    ACT_AS(destination->tree->user);
    if (entry->is_folder || lstat(full, &status) < 0)
        return CONFLICT_NONE;
    if (S_ISDIR(status.st_mode))
        return CONFLICT_FOLDER;
    enum conflict conflict = judge(destination, entry, full, &status);
    return conflict == CONFLICT_NONE && is_through_link && !may_replace(full) ? CONFLICT_CLOSED
                                                                              : conflict;
}

int64_t mark_for_replacement(const struct destination *destination, const struct entry *entry)
{
    char full[PATH_MAX];
    struct stat status;
    const struct entry *input = find_input(destination, entry);
    if (!input)
        return ANY_JOB;
    destination_path(full, destination, entry);
    ACT_AS(destination->tree->user);
    if (lstat(full, &status) == 0 && mark_is_on(&status, full, ANY_JOB))
        return ANY_JOB;
    return mark_of_input(input);
}

void destination_renew_time(const struct destination *destination, const struct entry *entry)
{
    char full[PATH_MAX];
    struct stat status;
    enum conflict conflict = conflict_find(destination, entry);
    if (conflict != CONFLICT_NONE && conflict != CONFLICT_SAME)
        return;
    destination_path(full, destination, entry);
    ACT_AS(destination->tree->user);
    if (lstat(full, &status) == 0 && S_ISREG(status.st_mode) &&
        utimensat(AT_FDCWD, full, NULL, AT_SYMLINK_NOFOLLOW) == 0 &&
        mark_is_on(&status, full, ANY_JOB))
        mark_put(full, full, ANY_JOB);
}

size_t conflict_of_folder(const struct destination *destination, const struct entry *entry)
{
    char full[PATH_MAX];
    struct stat status;
    struct error too_long;
    if (text_equal(entry->path, ".") ||
        tree_path(full, destination->tree, entry->path, &too_long) < 0)
        return 0;
    char *path = full + strlen(full) - strlen(entry->path);
    ACT_AS(destination->tree->user);
    /* The deepest name that exists decides. */
    for (char *end = entry->is_folder ? strchr(path, '\0') : strrchr(path, '/'); end;
         end = strrchr(path, '/')) {
        *end = '\0';
        if (lstat(full, &status) < 0)
            continue;
        if (stat(full, &status) == 0)
            return S_ISDIR(status.st_mode) ? 0 : strlen(path);
        bool is_dangling = errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
        return is_dangling ? strlen(path) : 0;
    }
    return 0;
}
