#include "plugins/job_submit/files.h"

#include <sys/stat.h>
#include <time.h>

#include "lib/base/text.h"
#include "lib/base/thread.h"
#include "lib/slurm/holders.h"

/* From Slurm 23.02 several submissions may be in the plugin at once. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct files files;

/* What a file was like just before it was read. */
struct file_version {
    time_t second;
    struct stat status;
};

static struct file_version config_seen;
static struct file_version snapshot_seen;
static struct file_version holders_seen;

static struct timespec loaded_at;

/* By the clock that files get their times from. */
__attribute__((constructor)) static void note_loading(void)
{
    clock_gettime(CLOCK_REALTIME_COARSE, &loaded_at);
}

static bool was_written_since_loading(const struct stat *status)
{
    return status->st_mtim.tv_sec == loaded_at.tv_sec ? status->st_mtim.tv_nsec > loaded_at.tv_nsec
                                                      : status->st_mtim.tv_sec > loaded_at.tv_sec;
}

/*
 * A copy also expires as the clock's second ends. So a snapshot turns stale on time, and two
 * writes too close together for their times to differ are not mistaken for one for long.
 */
static bool must_read(const char *path, struct file_version *last)
{
    struct file_version now = {.second = time(NULL)};
    bool unchanged = stat(path, &now.status) == 0 && now.second == last->second &&
                     now.status.st_ino == last->status.st_ino &&
                     now.status.st_size == last->status.st_size &&
                     now.status.st_ctim.tv_sec == last->status.st_ctim.tv_sec &&
                     now.status.st_ctim.tv_nsec == last->status.st_ctim.tv_nsec;
    *last = now;
    return !unchanged;
}

static int refresh(struct error *error)
{
    char path[PATH_MAX];
    config_path(path);
    if (must_read(path, &config_seen)) {
        config_release(&files.config);
        if (config_read(&files.config, path, error) < 0) {
            config_seen = (struct file_version){0};
            return -1;
        }
    }
    TEXT_PUT(path, "%s/" SNAPSHOT_FILE, files.config.state_dir);
    if (must_read(path, &snapshot_seen)) {
        struct error no_snapshot;
        snapshot_release(&files.snapshot);
        if (snapshot_load(&files.snapshot, files.config.state_dir, &no_snapshot) < 0)
            snapshot_release(&files.snapshot);
    }
    files.predates_slurmctld = !was_written_since_loading(&snapshot_seen.status);
    TEXT_PUT(path, "%s/" HOLDERS_FILE, files.config.state_dir);
    if (must_read(path, &holders_seen)) {
        json_object_put(files.holders);
        files.holders = holders_load(files.config.state_dir);
    }
    return 0;
}

const struct files *files_borrow(struct error *error)
{
    pthread_mutex_lock(&lock);
    if (refresh(error) == 0)
        return &files;
    pthread_mutex_unlock(&lock);
    return NULL;
}

void files_give_back(const struct files **borrowed)
{
    if (*borrowed)
        pthread_mutex_unlock(&lock);
}

void files_forget(void)
{
    HOLD(&lock);
    config_release(&files.config);
    snapshot_release(&files.snapshot);
    json_object_put(files.holders);
    files.holders = NULL;
    config_seen = snapshot_seen = holders_seen = (struct file_version){0};
}
