#include "agent/work/disk_use.h"

#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "agent/work/work_tree.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/stage/cache.h"

#define LARGE_BYTES (1 << 20)
#define OPEN_FILES_MAX 256 /* of large ones */
#define REMOVED_MAX 1000000

/*
 * A process that the job has started since it was listed is told by its parent or its variables.
 * One in the middle of an exec shows no variables.
 */
bool job_is_users_only_work(const struct host_job *job)
{
    char id[24];
    TEXT_PUT(id, "%lld", (long long)job->id);
    const struct host_jobs only = {.items = (struct host_job *)job, .count = 1};
    AUTO(processes_release) struct processes all;
    processes_list(&all, job->user, NULL);
    for (size_t i = 0; i < job->processes.count; i++)
        processes_mark_descendants(&all, job->processes.items[i].pid);
    for (struct process *process = all.items; process < all.items + all.count; process++)
        if (!process->in_attempt && !host_job_of_process(&only, process->pid) &&
            !process_has_variable(process->pid, "SLURM_JOB_ID", id) &&
            process_read(process, process->pid))
            return false;
    return true;
}

void job_files_find(struct job_files *files, const struct agent *agent,
                    const struct local_attempt *attempt, const struct host_job *job)
{
    *files = (struct job_files){.scratch_dir = agent->config.scratch_dir};
    if (job) {
        files->user = job->user;
        files->started.tv_sec = job->started;
    }
    if (!attempt)
        return;
    char path[PATH_MAX];
    files->user = attempt->user.uid;
    files->started = work_tree_staged_at(attempt);
    local_attempt_path(path, attempt, "");
    if (!realpath(path, files->folder))
        *files->folder = '\0';
    local_attempt_path(path, attempt, SCRATCH_USER_CACHE_PIN);
    cache_pinned_files(files->user_cache, agent->cache, path);
}

enum place {
    PLACE_SCRATCH,
    PLACE_TEMPORARY,
};

struct walk {
    const struct job_files *files;
    struct stat scratch;
    void (*visit)(struct walk *walk, const FTSENT *file, enum place place);
    void *context;
};

static int compare_times(struct timespec one, struct timespec other)
{
    if (one.tv_sec != other.tv_sec)
        return one.tv_sec < other.tv_sec ? -1 : 1;
    return (one.tv_nsec > other.tv_nsec) - (one.tv_nsec < other.tv_nsec);
}

static bool is_written(const struct job_files *files, const struct stat *status)
{
    return status->st_uid == files->user && compare_times(status->st_ctim, files->started) >= 0;
}

static int64_t bytes_of(const struct stat *status)
{
    return status->st_blocks * S_BLKSIZE / (int64_t)MAX(status->st_nlink, 1);
}

/* Root only reads names and sizes here, so a folder that is swapped for a link does no harm. */
static void walk_folder(struct walk *walk, const char *folder, enum place place)
{
    struct stat top;
    if (!*folder || stat(folder, &top) < 0 ||
        (place == PLACE_TEMPORARY && top.st_dev != walk->scratch.st_dev))
        return;
    FTS *tree =
        fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (!tree)
        return;
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_D && entry->fts_statp->st_ino == walk->scratch.st_ino)
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F &&
                 (place == PLACE_SCRATCH || is_written(walk->files, entry->fts_statp)))
            walk->visit(walk, entry, place);
    }
    fts_close(tree);
}

static void walk_all(struct walk *walk)
{
    walk_folder(walk, walk->files->folder, PLACE_SCRATCH);
    walk_folder(walk, walk->files->user_cache, PLACE_SCRATCH);
    /* One that is still being staged has not run yet. */
    if (walk->files->started.tv_sec == 0)
        return;
    walk_folder(walk, "/tmp", PLACE_TEMPORARY);
    walk_folder(walk, "/var/tmp", PLACE_TEMPORARY);
}

struct use_sum {
    struct disk_use use;
    int64_t bytes_an_inode;
    ino_t open[OPEN_FILES_MAX]; /* which are counted already */
    size_t open_count;
};

static bool is_counted(const struct use_sum *sum, const struct stat *status)
{
    for (size_t i = 0; i < sum->open_count; i++)
        if (sum->open[i] == status->st_ino)
            return true;
    return false;
}

static void count(struct use_sum *sum, const struct job_files *files, const struct stat *status)
{
    sum->use.total += bytes_of(status);
    if (!is_written(files, status))
        return;
    int64_t weight = MAX(bytes_of(status), sum->bytes_an_inode);
    sum->use.written += weight;
    if (time(NULL) - status->st_ctime <= RECENT_SECONDS)
        sum->use.recent += weight;
}

static void count_found(struct walk *walk, const FTSENT *file, UNUSED enum place place)
{
    if (!is_counted(walk->context, file->fts_statp))
        count(walk->context, walk->files, file->fts_statp);
}

/* A descriptor's link has the mode in which it is open. No network filesystem is asked. */
static bool is_open_for_writing_on(int descriptors, const char *name, dev_t disk)
{
    struct stat link;
    struct statx file;
    return fstatat(descriptors, name, &link, AT_SYMLINK_NOFOLLOW) == 0 && link.st_mode & S_IWUSR &&
           statx(descriptors, name, AT_STATX_DONT_SYNC, STATX_TYPE, &file) == 0 &&
           S_ISREG(file.stx_mode) && makedev(file.stx_dev_major, file.stx_dev_minor) == disk;
}

static void count_open(const struct walk *walk, pid_t pid)
{
    struct use_sum *sum = walk->context;
    char path[64];
    TEXT_PUT(path, "/proc/%d/fd", pid);
    DIR *descriptors = opendir(path);
    if (!descriptors)
        return;
    for (const struct dirent *entry;
         sum->open_count < OPEN_FILES_MAX && (entry = readdir(descriptors));) {
        struct stat status;
        if (!is_open_for_writing_on(dirfd(descriptors), entry->d_name, walk->scratch.st_dev) ||
            fstatat(dirfd(descriptors), entry->d_name, &status, 0) < 0 ||
            bytes_of(&status) < LARGE_BYTES || is_counted(sum, &status))
            continue;
        sum->open[sum->open_count++] = status.st_ino;
        count(sum, walk->files, &status);
    }
    closedir(descriptors);
}

struct disk_use job_files_measure(const struct job_files *files, const struct host_job *job)
{
    struct disk_space space;
    struct use_sum sum = {0};
    struct walk walk = {files, .visit = count_found, .context = &sum};
    if (stat(files->scratch_dir, &walk.scratch) < 0 ||
        disk_space_read(&space, files->scratch_dir) < 0)
        return sum.use;
    sum.bytes_an_inode = space.bytes_an_inode;
    for (size_t i = 0; job && i < job->processes.count; i++)
        count_open(&walk, job->processes.items[i].pid);
    walk_all(&walk);
    return sum.use;
}

struct candidate {
    char *path;
    int64_t bytes;
    struct timespec changed;
};

struct candidates {
    struct candidate *items;
    size_t count;
};

static void candidates_release(struct candidates *candidates)
{
    for (size_t i = 0; i < candidates->count; i++)
        free(candidates->items[i].path);
    free(candidates->items);
}

static bool was_made_since(const char *path, struct timespec since)
{
    struct statx file;
    return statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &file) == 0 &&
           file.stx_mask & STATX_BTIME && file.stx_btime.tv_sec >= since.tv_sec;
}

static bool may_be_removed(const struct job_files *files, const FTSENT *file, enum place place)
{
    if (place == PLACE_TEMPORARY)
        return files->is_users_only_work && was_made_since(file->fts_path, files->started);
    /* The log and the launcher's files lie directly in KEY/job. */
    bool is_beside_log = file->fts_level <= 2 && text_after(file->fts_path, files->folder);
    return !is_beside_log && is_written(files, file->fts_statp);
}

static void note_candidate(struct walk *walk, const FTSENT *file, enum place place)
{
    struct candidates *candidates = walk->context;
    if (candidates->count == REMOVED_MAX || !may_be_removed(walk->files, file, place))
        return;
    struct candidate *items = reallocarray(candidates->items, candidates->count + 1, sizeof *items);
    if (!items)
        return;
    candidates->items = items;
    char *path = strdup(file->fts_path);
    if (path)
        items[candidates->count++] =
            (struct candidate){path, bytes_of(file->fts_statp), file->fts_statp->st_ctim};
}

static int by_order_of_removal(const void *left, const void *right)
{
    const struct candidate *one = left;
    const struct candidate *other = right;
    int larger = (other->bytes >= LARGE_BYTES) - (one->bytes >= LARGE_BYTES);
    return larger ? larger : compare_times(other->changed, one->changed);
}

/* Only root can reach the cache, so root opens the folder, by no link, and the user removes. */
static bool remove_as(const struct identity *user, const char *path)
{
    char parent[PATH_MAX];
    struct error gone;
    TEXT_PUT(parent, "%s", path);
    path_to_parent(parent);
    AUTO_CLOSE int folder =
        identity_open(NULL, parent, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0, &gone);
    ACT_AS(user);
    return folder >= 0 && unlinkat(folder, strrchr(path, '/') + 1, 0) == 0;
}

struct removal job_files_remove(const struct job_files *files, const struct identity *user,
                                int64_t bytes)
{
    struct removal removal = {0};
    struct disk_space space;
    AUTO(candidates_release) struct candidates candidates = {0};
    struct walk walk = {files, .visit = note_candidate, .context = &candidates};
    if (stat(files->scratch_dir, &walk.scratch) < 0 ||
        disk_space_read(&space, files->scratch_dir) < 0)
        return removal;
    walk_all(&walk);
    if (candidates.count == 0)
        return removal;
    qsort(candidates.items, candidates.count, sizeof *candidates.items, by_order_of_removal);
    for (size_t i = 0; i < candidates.count && bytes > 0; i++) {
        const struct candidate *file = &candidates.items[i];
        if (!remove_as(user, file->path))
            continue;
        if (removal.count++ == 0)
            TEXT_PUT(removal.first, "%s", strrchr(file->path, '/') + 1);
        removal.bytes += file->bytes;
        bytes -= MAX(file->bytes, space.bytes_an_inode);
    }
    return removal;
}
