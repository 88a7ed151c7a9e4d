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
#define WARNING_SETTLE_TIMES 6             /* for a job to save and have itself requeued */

enum role {
    ROLE_SAVE,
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
    bool follows_signal;
    double begun_at;
};

/* One look, and what it has found. */
struct look {
    struct save_watch *watch;
    const struct checkpoint_site *site;
    double now;
    bool has_stir;
    bool has_write;
    bool has_repeat;
    bool has_log_write;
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
static bool is_of_this_spell(const struct look *look, const struct watched_file *old)
{
    const struct save_watch *watch = look->watch;
    return old->was_written && !old->is_open && old->begun_at >= watch->restless_since &&
           look->now - watch->stirred_at < watch->settle_time;
}

static void take_write(struct look *look, struct watched_file *file)
{
    file->role = ROLE_SAVE;
    file->was_written = look->has_stir = look->has_write = true;
}

static void take_new_content(struct look *look, struct watched_file *file,
                             const struct watched_file *old)
{
    file->cannot_be_log = old && old->was_written && old->role == ROLE_SAVE;
    take_write(look, file);
    if (old && old->is_open)
        return;
    look->has_repeat |= old && is_of_this_spell(look, old);
    look->has_begun_file = true;
    file->begun_at = look->now;
    file->follows_signal = look->watch->signalled_at > 0;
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
        look->has_log_write |= has_grown;
    } else if (!file->is_open || (has_grown && old->role == ROLE_SAVE)) {
        take_write(look, file);
    } else {
        look->has_log_write |= has_grown;
    }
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
}

static void take_entry(struct look *look, struct watched_file *file, const struct watched_file *old,
                       const struct entry *entry)
{
    char path[PATH_MAX];
    char full[PATH_MAX];
    struct error too_long;
    struct stat status = {0};
    const struct tree *tree = site_locate(path, look->site, entry->path);
    if (entry->is_folder) {
        look->has_stir |= !old;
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
    look->has_stir = true;
    look->has_repeat |= is_of_this_spell(look, old);
}

static void sum_up(const struct look *look)
{
    struct save_watch *watch = look->watch;
    struct save_signs *signs = &watch->signs;
    signs->stirs += look->has_stir;
    signs->writes += look->has_write;
    signs->repeats += look->has_repeat;
    signs->log_writes += look->has_log_write;
    if (look->has_stir && look->now - watch->stirred_at >= watch->settle_time)
        watch->restless_since = look->now;
    if (look->has_stir)
        watch->stirred_at = look->now;
    signs->is_writing = false;
    for (struct watched_file *file = watch->files; file < watch->files + watch->count; file++) {
        if (file->role != ROLE_SAVE)
            continue;
        signs->has_answered |=
            file->follows_signal && file->size > 0 && file->changed_ns >= watch->answers_from_ns;
        if (!file->is_open)
            continue;
        if (look->has_begun_file && !file->cannot_be_log &&
            look->now - file->begun_at >= watch->settle_time) {
            file->role = ROLE_OPEN_LOG;
        } else {
            signs->is_writing = true;
            site_locate(watch->open_path, look->site, file->name);
        }
    }
}

int save_watch_look(struct save_watch *watch, const struct checkpoint_site *site, double now,
                    struct error *error)
{
    AUTO_MANIFEST struct manifest listed = {0};
    if (site_list(&listed, site, error) < 0)
        return -1;
    struct watched_file *files = calloc(listed.count + 1, sizeof *files);
    if (!files)
        return fail_memory(error);
    struct look look = {watch, site, .now = now};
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

int save_watch_begin(struct save_watch *watch, const struct checkpoint_site *site, double now,
                     struct error *error)
{
    save_watch_release(watch);
    if (save_watch_look(watch, site, now, error) < 0)
        return -1;
    for (size_t i = 0; i < watch->count; i++)
        watch->files[i].was_written = false;
    watch->signs = (struct save_signs){0};
    return 0;
}

int save_watch_signal(struct save_watch *watch, const struct checkpoint_site *site, double now,
                      bool may_follow_answer, struct error *error)
{
    struct save_signs *signs = &watch->signs;
    int64_t stirs = signs->stirs;
    int status = save_watch_look(watch, site, now, error);
    signs->has_answered_warning =
        status == 0 && may_follow_answer && (signs->has_answered || signs->has_answered_warning) &&
        !signs->is_writing && now - watch->signalled_at < WARNING_SETTLE_TIMES * watch->settle_time;
    signs->has_answered = false;
    for (size_t i = 0; i < watch->count; i++)
        watch->files[i].follows_signal = false;
    watch->signalled_at = status == 0 ? now : 0;
    /* A writer that is at work may begin another file before the signal kills it. */
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    bool is_at_work = signs->stirs != stirs || signs->is_writing;
    watch->answers_from_ns = is_at_work ? nanoseconds_of(time) + SIGNAL_DELAY_NS : 0;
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
