#include "agent/work/user_cache.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/stage/cache.h"
#include "lib/stage/manifest.h"

/* It holds the boot's id. All that was written before its time of modification is on the disk. */
#define STAMP "flushed"

struct stamp {
    char path[PATH_MAX];
    bool exists;
    bool is_of_this_boot;
    struct timespec time;
};

static void stamp_read(struct stamp *stamp, const char *files, const struct agent *agent)
{
    struct stat status = {0};
    struct error absent;
    TEXT_PUT(stamp->path, "%s", files);
    path_to_parent(stamp->path);
    TEXT_APPEND(stamp->path, "/" STAMP);
    AUTO_FREE char *boot_id = file_read(stamp->path, BOOT_ID_SIZE, NULL, &absent);
    stamp->exists = stat(stamp->path, &status) == 0;
    stamp->is_of_this_boot = text_equal(boot_id, agent->boot_id);
    stamp->time = status.st_mtim;
}

/* Root only reads times here, so a folder that is swapped for a link does no harm. */
static bool has_changed_since(const char *files, struct timespec time)
{
    FTS *walk =
        fts_open((char *[]){(char *)files, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (!walk)
        return true;
    bool has_changed = false;
    for (const FTSENT *entry; !has_changed && (entry = fts_read(walk));)
        has_changed = entry->fts_info == FTS_F && !time_is_before(entry->fts_statp->st_ctim, time);
    fts_close(walk);
    return has_changed;
}

/* The first job of a boot finds out whether the last boot has left the folder whole. */
static int take_over(struct loan *loan, const char *files, const struct local_attempt *attempt,
                     struct error *error)
{
    const struct agent *agent = attempt->agent;
    struct stamp stamp;
    stamp_read(&stamp, files, agent);
    if (stamp.is_of_this_boot)
        return 0;
    if (stamp.exists && has_changed_since(files, stamp.time)) {
        log_line("the ~/.cache of %s is emptied, since the node went down before it was flushed",
                 attempt->user.name);
        if (loan_empty_folder(loan, error) < 0)
            return -1;
    }
    return file_replace(stamp.path, agent->boot_id, strlen(agent->boot_id), 0600, error);
}

int user_cache_provide(char source[PATH_MAX], const struct local_attempt *attempt,
                       struct error *error)
{
    struct cache *cache = attempt->agent->cache;
    char name[DIGEST_SIZE];
    char path[PATH_MAX];
    TEXT_PUT(path, "the .cache 1 of %u %s", attempt->user.uid, attempt->user.name);
    digest_of(name, path, strlen(path));
    AUTO_LOAN struct loan loan = {0};
    if (!cache_borrow_folder(&loan, cache, name, &attempt->is_over))
        return fail(error, "cannot keep ~/.cache");

    cache_path(path, cache, name, CACHE_FOLDER_FILES);
    if (take_over(&loan, path, attempt, error) < 0)
        return -1;
    if ((mkdir(path, 0700) < 0 && errno != EEXIST) ||
        chown(path, attempt->user.uid, attempt->user.gid) < 0)
        return fail_errno(error, "cannot create %s", path);
    text_put(source, PATH_MAX, SCRATCH_CACHE "/%s/" CACHE_FOLDER_FILES, name);
    local_attempt_path(path, attempt, SCRATCH_USER_CACHE_PIN);
    return loan_pin(&loan, path, error);
}

void user_cache_flush(const struct local_attempt *attempt)
{
    assert(!thread_holds(&attempt->agent->lock));
    char pin[PATH_MAX];
    char files[PATH_MAX];
    local_attempt_path(pin, attempt, SCRATCH_USER_CACHE_PIN);
    cache_pinned_files(files, attempt->agent->cache, pin);
    if (!*files)
        return;

    /* An attempt that is cleared after a reboot must not vouch for the boot before. */
    struct stamp stamp;
    stamp_read(&stamp, files, attempt->agent);
    if (!stamp.is_of_this_boot || !has_changed_since(files, stamp.time))
        return;

    struct timespec began;
    clock_gettime(CLOCK_REALTIME_COARSE, &began); /* no later than any file's time from now on */
    AUTO_CLOSE int fd = open(stamp.path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && syncfs(fd) == 0 && futimens(fd, (struct timespec[]){began, began}) == 0)
        fsync(fd);
}

void user_cache_unpin(const struct local_attempt *attempt)
{
    char pin[PATH_MAX];
    user_cache_flush(attempt);
    local_attempt_path(pin, attempt, SCRATCH_USER_CACHE_PIN);
    cache_unpin(attempt->agent->cache, pin, true);
}
