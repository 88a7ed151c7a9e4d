#include "lib/stage/save_watch.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "lib/base/text.h"
#include "lib/stage/digest_cache.h"
#include "lib/stage/file_sample.h"

#define LOG_GROWTH_MAX (1 << 20)           /* bytes from one look to the next */
#define SIGNAL_DELAY_NS (NANOSECONDS / 20) /* from the look to the signal's arrival */
#define SIGNAL_LEAD_NS                                                                             \
    (NANOSECONDS / 10) /* by which Slurm may reach a task before the launcher                      \
                        */
#define PROGRESS_BYTES_MAX (64 << 10)
#define REWRITES_AS_PROOF 3    /* of a progress file */
#define WARNING_SETTLE_TIMES 6 /* for a job to save and have itself requeued */

enum role {
    ROLE_SAVE,
    ROLE_PROGRESS,
    ROLE_APPENDED_LOG,
    ROLE_OPEN_LOG, /* it may yet prove to be a slow save, so its closing counts as a write */
};

struct watched_file {
    char *name;
    ino_t inode;
    int64_t size;
    int64_t changed_ns;
    char sample[DIGEST_SIZE];
    enum role role;
    bool is_open;
    bool was_written;   /* since the watch began */
    bool cannot_be_log; /* it was overwritten, or has grown fast */
    int rewrites;       /* in quick succession, with no other save between */
    double begun_at;
    double written_at;

    bool follows_signal;
    bool is_cut;         /* it is of a save that may have been under way at a signal */
    bool was_cut_open;   /* and no file of a later save can stand for it */
    bool may_be_answer;  /* it was found written at the late news of one */
    int64_t size_before; /* of what it was written over */
};

/* One look, and what it has found. */
struct look {
    struct save_watch *watch;
    const struct checkpoint_layout *layout;
    double now;
    int64_t signalled_ns; /* if the look comes after a signal that the watch has yet to hear of */
    bool has_change;
    bool has_progress_write;
    bool has_other_save; /* than the rewriting of small files */
    bool has_write;
    bool has_repeat;
    bool has_log_write;
    bool has_append;
    bool has_begun_file;
};

static bool is_named_as_log(const char *path)
{
    static const char *const patterns[] = {"*.tfevents.*", "*.log", "*.wandb"};
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], slash ? slash + 1 : path, 0) == 0)
            return true;
    return false;
}

static int64_t nanoseconds_of(struct timespec time)
{
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}

/* Whether a file that is now replaced or removed was itself written with no quiet since. */
static bool is_of_this_burst(const struct look *look, const struct watched_file *old)
{
    const struct save_watch *watch = look->watch;
    return old->was_written && !old->is_open && old->begun_at >= watch->restless_since &&
           look->now - watch->changed_at < watch->settle_time;
}

static void take_write(struct look *look, struct watched_file *file)
{
    file->written_at = look->now;
    file->was_written = true;
    if (file->size > PROGRESS_BYTES_MAX)
        file->rewrites = 0;
    if (file->rewrites >= REWRITES_AS_PROOF) {
        file->role = ROLE_PROGRESS;
        look->has_progress_write = true;
        return;
    }
    file->role = ROLE_SAVE;
    look->has_change = look->has_write = true;
    look->has_other_save |= file->size > PROGRESS_BYTES_MAX;
}

static void take_new_content(struct look *look, struct watched_file *file,
                             const struct watched_file *old)
{
    file->cannot_be_log = old && old->was_written && old->role <= ROLE_PROGRESS;
    if (old && old->is_open) {
        take_write(look, file);
        return;
    }
    bool is_rewrite = old && old->was_written && old->size <= PROGRESS_BYTES_MAX &&
                      look->now - old->begun_at < look->watch->settle_time;
    file->rewrites = is_rewrite ? MIN(old->rewrites + 1, REWRITES_AS_PROOF) : 0;
    take_write(look, file);
    file->begun_at = look->now;
    file->follows_signal = look->watch->signalled_at > 0;
    file->may_be_answer = look->signalled_ns && file->changed_ns >= look->signalled_ns;
    file->size_before = old && old->inode == file->inode ? old->size : 0;
    if (file->role == ROLE_PROGRESS)
        return;
    look->has_other_save |= !is_rewrite;
    look->has_repeat |= old && is_of_this_burst(look, old);
    look->has_begun_file = true;
}

static bool may_be_open_log(const struct save_watch *watch, const struct watched_file *file,
                            double time)
{
    return file->is_open && !file->cannot_be_log && time - file->begun_at >= watch->settle_time;
}

static void take_growth(struct look *look, struct watched_file *file,
                        const struct watched_file *old)
{
    bool has_grown = file->size > old->size;
    if (file->size - old->size > LOG_GROWTH_MAX) {
        file->cannot_be_log = true;
        take_write(look, file);
    } else if (old->role == ROLE_APPENDED_LOG || !old->is_open) {
        file->role = ROLE_APPENDED_LOG;
        file->rewrites = 0;
        look->has_log_write |= has_grown;
        look->has_append |= !file->is_open;
    } else if (!file->is_open || (has_grown && old->role <= ROLE_PROGRESS)) {
        take_write(look, file);
        /* The signal itself may have closed a log, which makes that no part of a save. */
        if (look->signalled_ns && may_be_open_log(look->watch, old, look->now))
            file->written_at = old->begun_at;
    } else {
        look->has_log_write |= has_grown;
    }
}

static bool is_born_before(int fd, int64_t time_ns)
{
    struct statx status;
    return statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0 &&
           (status.stx_mask & STATX_BTIME) &&
           status.stx_btime.tv_sec * NANOSECONDS + status.stx_btime.tv_nsec < time_ns;
}

/* `file` has its new status, and all else as it was. */
static void examine(struct look *look, struct watched_file *file, const struct watched_file *old,
                    const struct tree *tree, const char *path)
{
    struct error unreadable; /* a commit will say so */
    AUTO_CLOSE int fd = tree_open(tree, path, O_RDONLY, 0, &unreadable);
    bool has_grown = old && file->size > old->size && (old->size > 0 || old->is_open);
    bool keeps_content = old && file->inode == old->inode &&
                         (file->changed_ns == old->changed_ns || has_grown) &&
                         file_sample_matches(fd, old->size, old->sample);
    file->is_open = file_writer_of(fd) == WRITER_PRESENT;
    file_sample(file->sample, fd, file->size);
    if (keeps_content)
        take_growth(look, file, old);
    else
        take_new_content(look, file, old);
    if (look->signalled_ns && (!old || old->inode != file->inode) &&
        is_born_before(fd, look->signalled_ns))
        file->may_be_answer = false;
    if (file->role == ROLE_PROGRESS && file->is_open && old && old->is_open) {
        file->rewrites = 0;
        take_write(look, file);
    }
}

static void take_entry(struct look *look, struct watched_file *file, const struct watched_file *old,
                       const struct entry *entry)
{
    char path[PATH_MAX];
    char full[PATH_MAX];
    struct error too_long;
    struct stat status = {0};
    const struct tree *tree = layout_locate(path, look->layout, entry->path);
    if (entry->is_folder) {
        look->has_change |= !old;
        look->has_repeat |= !old && isdigit((unsigned char)entry->path[strlen(entry->path) - 1]);
        return;
    }
    if (tree_path(full, tree, path, &too_long) == 0) {
        ACT_AS(tree->user);
        fstatat(AT_FDCWD, full, &status, entry->link ? AT_SYMLINK_NOFOLLOW : 0);
    }
    file->inode = status.st_ino;
    file->size = status.st_size;
    file->changed_ns = nanoseconds_of(status.st_ctim);
    if (old && !old->is_open && old->inode == file->inode && old->size == file->size &&
        old->changed_ns == file->changed_ns)
        return;
    if (is_named_as_log(entry->path))
        look->has_log_write = true;
    else if (entry->link)
        take_new_content(look, file, old);
    else
        examine(look, file, old, tree, path);
}

static void take_removal(struct look *look, const struct watched_file *old)
{
    if (is_named_as_log(old->name))
        return;
    look->has_change = true;
    look->has_repeat |= is_of_this_burst(look, old);
}

static bool is_answer(const struct save_watch *watch, const struct watched_file *file)
{
    return file->role <= ROLE_PROGRESS && file->follows_signal &&
           file->changed_ns >= watch->answers_from_ns;
}

static bool differ_only_in_numbers(const char *one, const char *other)
{
    for (;; one++, other++) {
        one += strspn(one, "0123456789");
        other += strspn(other, "0123456789");
        if (*one != *other || !*one)
            return *one == *other;
    }
}

/* As checkpoint-20/model is for checkpoint-10/model. */
static bool has_successor(const struct save_watch *watch, const struct watched_file *cut)
{
    for (const struct watched_file *file = watch->files; file < watch->files + watch->count; file++)
        if (is_answer(watch, file) && differ_only_in_numbers(file->name, cut->name))
            return true;
    return false;
}

static void sum_up_answers(struct save_watch *watch)
{
    struct save_signs *signs = &watch->signs;
    signs->is_cut_short = signs->may_have_answered = false;
    for (struct watched_file *file = watch->files; file < watch->files + watch->count; file++) {
        if (is_answer(watch, file)) {
            signs->has_answered |= file->size > 0;
            file->is_cut = false;
        } else if (file->may_be_answer) {
            /* It may have been begun just before the signal, and flushed as its writer exited. */
            signs->is_cut_short |= file->size < file->size_before;
            signs->may_have_answered |= file->size > 0;
        } else if (file->is_cut && !signs->is_cut_short) {
            signs->is_cut_short = file->is_cut = file->was_cut_open || !has_successor(watch, file);
        }
    }
}

static void sum_up(const struct look *look)
{
    struct save_watch *watch = look->watch;
    struct save_signs *signs = &watch->signs;
    signs->changes += look->has_change;
    signs->writes += look->has_write;
    signs->begins += look->has_begun_file;
    signs->repeats += look->has_repeat;
    signs->progress_writes += look->has_progress_write;
    signs->log_writes += look->has_log_write;
    signs->appends += look->has_append;
    if (look->has_change && look->now - watch->changed_at >= watch->settle_time)
        watch->restless_since = look->now;
    if (look->has_change)
        watch->changed_at = look->now;
    if (look->has_begun_file)
        watch->begun_at = look->now;
    signs->is_writing = signs->has_large_save = false;
    for (struct watched_file *file = watch->files; file < watch->files + watch->count; file++) {
        if (file->role != ROLE_SAVE)
            continue;
        signs->has_large_save |= file->was_written && file->size > PROGRESS_BYTES_MAX;
        if (look->has_other_save)
            file->rewrites = 0;
        if (may_be_open_log(watch, file, watch->begun_at)) {
            file->role = ROLE_OPEN_LOG;
        } else if (file->is_open) {
            signs->is_writing = true;
            layout_locate(watch->open_path, look->layout, file->name);
        }
    }
    sum_up_answers(watch);
}

static int take_look(struct look look, struct error *error)
{
    struct save_watch *watch = look.watch;
    const struct checkpoint_layout *layout = look.layout;
    AUTO_MANIFEST struct manifest listed = {0};
    if (layout_list(&listed, layout, error) < 0)
        return -1;
    struct watched_file *files = calloc(listed.count + 1, sizeof *files);
    if (!files)
        return fail_memory(error);
    size_t next = 0;
    for (size_t i = 0; i < listed.count; i++) {
        struct entry *entry = &listed.entries[i];
        while (next < watch->count && strcmp(watch->files[next].name, entry->path) < 0)
            take_removal(&look, &watch->files[next++]);
        bool is_known = next < watch->count && text_equal(watch->files[next].name, entry->path);
        const struct watched_file *old = is_known ? &watch->files[next++] : NULL;
        if (old)
            files[i] = *old;
        take_entry(&look, &files[i], old, entry);
        files[i].name = entry->path;
        entry->path = NULL;
    }
    while (next < watch->count)
        take_removal(&look, &watch->files[next++]);
    save_watch_release(watch);
    watch->files = files;
    watch->count = listed.count;
    sum_up(&look);
    return 0;
}

int save_watch_look(struct save_watch *watch, const struct checkpoint_layout *layout, double now,
                    struct error *error)
{
    return take_look((struct look){watch, layout, .now = now}, error);
}

int save_watch_begin(struct save_watch *watch, const struct checkpoint_layout *layout, double now,
                     struct error *error)
{
    save_watch_release(watch);
    if (save_watch_look(watch, layout, now, error) < 0)
        return -1;
    for (size_t i = 0; i < watch->count; i++)
        watch->files[i].was_written = false;
    watch->signs = (struct save_signs){0};
    return 0;
}

static int64_t time_of_day_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return nanoseconds_of(time);
}

/* Returns whether the save seems to be written at this very moment. */
static bool mark_cut_save(struct save_watch *watch, double now, bool only_if_open)
{
    size_t progress_files = 0;
    for (size_t i = 0; i < watch->count; i++)
        progress_files += watch->files[i].role == ROLE_PROGRESS;
    /* Several progress files may be the parts of a small save. */
    enum role last_role = progress_files > 1 ? ROLE_PROGRESS : ROLE_SAVE;
    bool is_at_work = false;
    for (struct watched_file *file = watch->files; file < watch->files + watch->count; file++) {
        bool is_recent = file->was_written && now - file->written_at < watch->settle_time;
        bool is_cut =
            file->is_open ? !may_be_open_log(watch, file, now) : is_recent && !only_if_open;
        if (!is_cut || file->role > last_role || file->may_be_answer)
            continue;
        file->is_cut = true;
        file->was_cut_open = file->is_open;
        is_at_work |= file->is_open || file->written_at == now;
    }
    return is_at_work;
}

int save_watch_signal(struct save_watch *watch, const struct checkpoint_layout *layout, double now,
                      const struct signal_news *news, struct error *error)
{
    struct save_signs *signs = &watch->signs;
    struct look look = {watch, layout, .now = now};
    if (news->is_late)
        look.signalled_ns = time_of_day_ns() - (int64_t)(news->age * NANOSECONDS) - SIGNAL_LEAD_NS;
    int status = take_look(look, error);
    bool follows_warning = now - watch->signalled_at < WARNING_SETTLE_TIMES * watch->settle_time;
    signs->has_answered_warning =
        status == 0 && follows_warning && (signs->has_answered || signs->has_answered_warning);
    signs->has_answered = false;
    for (struct watched_file *file = watch->files; file < watch->files + watch->count; file++) {
        file->follows_signal = false;
        file->is_cut &= follows_warning;
        file->may_be_answer &= news->is_late;
    }
    watch->signalled_at = status == 0 ? now : 0;
    /* A writer that is at work may begin another file before the signal kills it. */
    bool is_at_work =
        mark_cut_save(watch, now, news->may_follow_answer && signs->has_answered_warning);
    watch->answers_from_ns = is_at_work ? time_of_day_ns() + SIGNAL_DELAY_NS : 0;
    sum_up_answers(watch);
    return status;
}

void save_watch_release(struct save_watch *watch)
{
    for (size_t i = 0; i < watch->count; i++)
        free(watch->files[i].name);
    free(watch->files);
    watch->files = NULL;
    watch->count = 0;
}
