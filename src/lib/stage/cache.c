#include "lib/stage/cache.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/base/thread.h"
#include "lib/stage/cache_folder.h"
#include "lib/stage/reserve.h"

#define BLOCK_BYTES 4096
#define ITEMS_MAX 400000 /* twice the most that a job has; about 60 MB of memory */
#define GIVE_UP_CHECK_SECONDS 0.25

struct item {
    char digest[DIGEST_SIZE]; /* first, so that a digest can stand for an item in a search */
    bool lent;
    bool is_folder;
    bool is_pinned;
    int borrowers; /* with those that wait, and one for all pins */
    int64_t bytes; /* while it is lent, what it will grow to */
    int64_t used_at;
    TAILQ_ENTRY(item) order;
};

struct cache {
    int folder;
    char path[PATH_MAX];
    char discarded[PATH_MAX];
    int64_t most_bytes;
    pthread_mutex_t lock;
    pthread_cond_t returned;
    pthread_cond_t has_discarded;
    void *by_digest;
    TAILQ_HEAD(, item) by_use; /* the least recent first */
    int64_t count;
    int64_t bytes;
    int64_t borrowed_bytes;
    int64_t discarded_bytes; /* which will be free in a moment */
    int64_t horizon;
};

int64_t cache_footprint(int64_t size)
{
    return roundup(size, BLOCK_BYTES);
}

static int compare_digests(const void *left, const void *right)
{
    return strcmp(left, right);
}

static struct item *find(const struct cache *cache, const char *digest)
{
    struct item **found = tfind(digest, &cache->by_digest, compare_digests);
    return found ? *found : NULL;
}

static struct item *create(struct cache *cache, const char *digest)
{
    struct item *item = digest_is_valid(digest) ? calloc(1, sizeof *item) : NULL;
    if (!item)
        return NULL;
    TEXT_PUT(item->digest, "%s", digest);
    if (!tsearch(item, &cache->by_digest, compare_digests)) {
        free(item);
        return NULL;
    }
    TAILQ_INSERT_TAIL(&cache->by_use, item, order);
    cache->count++;
    return item;
}

static void resize(struct cache *cache, struct item *item, int64_t size)
{
    int64_t growth = cache_footprint(size) - item->bytes;
    item->bytes += growth;
    cache->bytes += growth;
    cache->borrowed_bytes += item->borrowers > 0 ? growth : 0;
}

static void destroy(struct cache *cache, struct item *item)
{
    if (item->is_folder) {
        cache_folder_discard(cache->folder, item->digest, cache->discarded);
        cache->discarded_bytes += MAX(item->bytes, 1);
        pthread_cond_signal(&cache->has_discarded);
    } else {
        unlinkat(cache->folder, item->digest, 0);
    }
    resize(cache, item, 0);
    cache->count--;
    tdelete(item, &cache->by_digest, compare_digests);
    TAILQ_REMOVE(&cache->by_use, item, order);
    free(item);
}

static int64_t size_on_disk(const struct cache *cache, const struct item *item)
{
    struct stat status;
    struct label label;
    if (item->is_folder)
        return cache_folder_label(&label, cache->folder, item->digest) ? label.bytes : 0;
    return fstatat(cache->folder, item->digest, &status, 0) == 0 ? status.st_size : 0;
}

/* The file's time keeps the order over a restart. */
static void use(struct cache *cache, struct item *item)
{
    utimensat(cache->folder, item->digest, NULL, 0);
    item->used_at = time(NULL);
    TAILQ_REMOVE(&cache->by_use, item, order);
    TAILQ_INSERT_TAIL(&cache->by_use, item, order);
}

/* What the cache and the free space have between them, so that it is empty before jobs lack any. */
static int64_t shared_bytes(const struct cache *cache)
{
    struct disk_space disk;
    if (disk_space_read(&disk, cache->path) < 0)
        return 0;
    return disk_space_for_jobs(&disk) - disk.margin + cache->bytes + cache->discarded_bytes;
}

static int64_t allowance(const struct cache *cache, int64_t about_to_be_taken)
{
    return MIN(cache->most_bytes, (shared_bytes(cache) - about_to_be_taken) / 2);
}

static void trim(struct cache *cache, int64_t most_bytes)
{
    assert(thread_holds(&cache->lock));
    struct item *next = TAILQ_FIRST(&cache->by_use);
    for (struct item *item;
         (item = next) && (cache->bytes > most_bytes || cache->count > ITEMS_MAX);) {
        next = TAILQ_NEXT(item, order);
        if (item->borrowers > 0)
            continue;
        cache->horizon = MAX(cache->horizon, item->used_at);
        destroy(cache, item);
    }
}

void cache_give_way(struct cache *cache)
{
    HOLD(&cache->lock);
    trim(cache, allowance(cache, 0));
}

int64_t cache_capacity(struct cache *cache)
{
    HOLD(&cache->lock);
    return MIN(cache->most_bytes, shared_bytes(cache) / 3);
}

int64_t cache_size(struct cache *cache)
{
    HOLD(&cache->lock);
    return cache->bytes - cache->borrowed_bytes + cache->discarded_bytes;
}

int64_t cache_horizon(struct cache *cache)
{
    HOLD(&cache->lock);
    return cache->horizon;
}

int64_t cache_touch(struct cache *cache, const char *digest)
{
    HOLD(&cache->lock);
    struct item *item = find(cache, digest);
    if (!item)
        return 0;
    use(cache, item);
    return size_on_disk(cache, item);
}

int cache_peek(struct cache *cache, const char *digest)
{
    return digest_is_valid(digest) ? openat(cache->folder, digest, O_RDONLY | O_CLOEXEC) : -1;
}

void cache_adopt(struct cache *cache, const char *store, const char *digest)
{
    char path[PATH_MAX];
    struct stat status;
    TEXT_PUT(path, "%s/%s", store, digest);
    HOLD(&cache->lock);
    if (find(cache, digest) || stat(path, &status) < 0 ||
        cache_footprint(status.st_size) > allowance(cache, -status.st_size))
        return;
    struct item *item = create(cache, digest);
    if (item && linkat(AT_FDCWD, path, cache->folder, digest, 0) < 0) {
        destroy(cache, item);
    } else if (item) {
        resize(cache, item, status.st_size);
        use(cache, item);
        trim(cache, cache->most_bytes); /* the disk is no fuller for it */
    }
}

static void add_borrower(struct cache *cache, struct item *item)
{
    cache->borrowed_bytes += item->borrowers++ == 0 ? item->bytes : 0;
}

static void remove_borrower(struct cache *cache, struct item *item)
{
    cache->borrowed_bytes -= --item->borrowers == 0 ? item->bytes : 0;
    if (item->borrowers == 0 && item->bytes == 0)
        destroy(cache, item);
}

/* A blob that is here already is lent even if it cannot stay. */
static bool make_room(struct cache *cache, struct item *item, int64_t size)
{
    assert(thread_holds(&cache->lock));
    int64_t growth = MAX(cache_footprint(size) - item->bytes, 0);
    int64_t most_bytes = allowance(cache, size);
    bool fits = growth == 0 || cache->borrowed_bytes + growth <= most_bytes;
    if (fits && growth > 0)
        resize(cache, item, size);
    trim(cache, most_bytes);
    return fits;
}

bool cache_borrow(struct loan *loan, struct cache *cache, const char *digest, int64_t size,
                  const atomic_bool *give_up)
{
    HOLD(&cache->lock);
    struct item *item = find(cache, digest);
    if (!item && !(item = create(cache, digest)))
        return false;
    add_borrower(cache, item);
    while (item->lent && give_up && !*give_up)
        thread_wait_until(&cache->returned, &cache->lock, clock_seconds() + GIVE_UP_CHECK_SECONDS);
    if (item->lent || !make_room(cache, item, size)) {
        remove_borrower(cache, item);
        return false;
    }
    item->lent = true;
    *loan = (struct loan){cache, item};
    return true;
}

int loan_open(const struct loan *loan)
{
    return openat(loan->cache->folder, loan->item->digest, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC,
                  0600);
}

void cache_return(struct loan *loan)
{
    struct cache *cache = loan->cache;
    struct item *item = loan->item;
    if (!item)
        return;
    HOLD(&cache->lock);
    resize(cache, item, size_on_disk(cache, item));
    use(cache, item);
    item->lent = false;
    remove_borrower(cache, item);
    pthread_cond_broadcast(&cache->returned);
    *loan = (struct loan){0};
}

void cache_note(struct cache *cache, const char *name, const void *data, size_t size)
{
    AUTO_LOAN struct loan loan = {0};
    if (!cache_borrow(&loan, cache, name, (int64_t)size, NULL))
        return;
    AUTO_CLOSE int fd = loan_open(&loan);
    if (fd >= 0 && ftruncate(fd, 0) == 0)
        file_write_all(fd, data, size);
}

void cache_demote(struct cache *cache, const char *digest)
{
    HOLD(&cache->lock);
    struct item *item = find(cache, digest);
    if (!item)
        return;
    utimensat(cache->folder, item->digest, (struct timespec[2]){{0}}, 0);
    item->used_at = 0;
    TAILQ_REMOVE(&cache->by_use, item, order);
    TAILQ_INSERT_HEAD(&cache->by_use, item, order);
}

void cache_drop(struct cache *cache, const char *name)
{
    HOLD(&cache->lock);
    struct item *item = find(cache, name);
    if (item && item->borrowers == 0)
        destroy(cache, item);
}

static int64_t await_discarded(struct cache *cache, int64_t removed_bytes)
{
    HOLD(&cache->lock);
    cache->discarded_bytes -= removed_bytes;
    while (cache->discarded_bytes == 0)
        pthread_cond_wait(&cache->has_discarded, &cache->lock);
    return cache->discarded_bytes;
}

void *cache_remover_run(void *argument)
{
    struct cache *cache = argument;
    for (int64_t bytes = 0;; bytes = await_discarded(cache, bytes))
        cache_folders_remove(cache->discarded);
    return NULL;
}

bool cache_borrow_folder(struct loan *loan, struct cache *cache, const char *name,
                         const atomic_bool *give_up)
{
    if (!cache_borrow(loan, cache, name, 0, give_up))
        return false;
    HOLD(&cache->lock);
    bool is_new = !loan->item->is_folder;
    loan->item->is_folder = true;
    return !is_new || cache_folder_set_size(cache->folder, name, BLOCK_BYTES) == 0;
}

void cache_path(char path[PATH_MAX], const struct cache *cache, const char *name, const char *entry)
{
    text_put(path, PATH_MAX, "%s/%s/%s", cache->path, name, entry);
}

int loan_empty_folder(struct loan *loan, struct error *error)
{
    struct cache *cache = loan->cache;
    HOLD(&cache->lock);
    if (cache_folder_discard_files(cache->folder, loan->item->digest, cache->discarded) < 0)
        return fail_errno(error, "cannot empty a folder of the cache");
    cache->discarded_bytes++; /* the folder keeps its size until it is measured again */
    pthread_cond_signal(&cache->has_discarded);
    return 0;
}

bool loan_reserve(struct loan *loan, int64_t size)
{
    struct cache *cache = loan->cache;
    HOLD(&cache->lock);
    return make_room(cache, loan->item, size) &&
           cache_folder_set_size(cache->folder, loan->item->digest, size) == 0;
}

/* The pins are on the disk, and this makes the item follow them. It may destroy the item. */
static void count_pins(struct cache *cache, struct item *item)
{
    struct label label;
    bool was_pinned = item->is_pinned;
    item->is_pinned = cache_folder_label(&label, cache->folder, item->digest) && label.is_pinned;
    if (item->is_pinned && !was_pinned)
        add_borrower(cache, item);
    else if (was_pinned && !item->is_pinned)
        remove_borrower(cache, item);
}

int loan_pin(struct loan *loan, const char *pin, struct error *error)
{
    struct cache *cache = loan->cache;
    HOLD(&cache->lock);
    if (cache_folder_pin(cache->folder, loan->item->digest, pin) < 0 && errno != EEXIST)
        return fail_errno(error, "cannot create %s", pin);
    count_pins(cache, loan->item);
    return 0;
}

void cache_pinned_files(char path[PATH_MAX], const struct cache *cache, const char *pin)
{
    struct label label;
    *path = '\0';
    if (label_read(&label, AT_FDCWD, pin))
        cache_path(path, cache, label.name, CACHE_FOLDER_FILES);
}

void cache_unpin(struct cache *cache, const char *pin, bool has_changed)
{
    struct label label;
    bool is_pin = label_read(&label, AT_FDCWD, pin);
    int64_t bytes = is_pin && has_changed ? cache_folder_measure(cache->path, label.name) : 0;
    HOLD(&cache->lock);
    unlink(pin);
    struct item *item = is_pin ? find(cache, label.name) : NULL;
    if (!item)
        return;
    if (bytes > 0 && cache_folder_set_size(cache->folder, item->digest, bytes) == 0)
        resize(cache, item, bytes);
    use(cache, item);
    count_pins(cache, item);
}

static int by_age(const void *left, const void *right)
{
    int64_t first = (*(struct item *const *)left)->used_at;
    int64_t second = (*(struct item *const *)right)->used_at;
    return (first > second) - (first < second);
}

static void restore_order(struct cache *cache)
{
    struct item **items = calloc((size_t)cache->count + 1, sizeof(struct item *));
    size_t count = 0;
    for (struct item *item; items && (item = TAILQ_FIRST(&cache->by_use));) {
        TAILQ_REMOVE(&cache->by_use, item, order);
        items[count++] = item;
    }
    if (count > 0)
        qsort(items, count, sizeof(struct item *), by_age);
    for (size_t i = 0; i < count; i++)
        TAILQ_INSERT_TAIL(&cache->by_use, items[i], order);
    free(items);
}

static void take_up(struct cache *cache, const char *name)
{
    struct stat status;
    if (fstatat(cache->folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    struct label label = {.bytes = S_ISREG(status.st_mode) ? status.st_size : 0};
    bool is_folder = S_ISDIR(status.st_mode);
    bool is_sound = is_folder ? cache_folder_label(&label, cache->folder, name) : label.bytes > 0;
    struct item *item = is_sound ? create(cache, name) : NULL;
    if (!item) {
        if (is_folder)
            cache_folder_discard(cache->folder, name, cache->discarded);
        else
            unlinkat(cache->folder, name, 0);
        return;
    }
    resize(cache, item, label.bytes);
    item->used_at = status.st_mtime;
    item->is_folder = is_folder;
    if (is_folder)
        count_pins(cache, item);
}

static void scan_folder(struct cache *cache)
{
    DIR *folder = opendir(cache->path);
    if (!folder)
        return;
    for (const struct dirent *file; (file = readdir(folder));)
        if (!text_equal(file->d_name, ".") && !text_equal(file->d_name, ".."))
            take_up(cache, file->d_name);
    closedir(folder);
    restore_order(cache);
}

static int open_private_folder(const char *path)
{
    struct stat status;
    mkdir(path, 0700);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() && fchmod(fd, 0700) == 0)
        return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    log_line("nothing is cached, since %s cannot be made a private folder", path);
    return -1;
}

struct cache *cache_open(const char *folder, int64_t most_bytes)
{
    static struct cache only;
    struct cache *cache = &only;
    *cache = (struct cache){.folder = open_private_folder(folder),
                            .most_bytes = most_bytes,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .returned = PTHREAD_COND_INITIALIZER,
                            .has_discarded = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&cache->by_use);
    if (cache->folder >= 0 && realpath(folder, cache->path)) {
        TEXT_PUT(cache->discarded, "%s.old", cache->path);
        scan_folder(cache);
    }
    cache_give_way(cache);
    return cache;
}

void cache_close(struct cache *cache)
{
    release_descriptor(&cache->folder);
    tdestroy(cache->by_digest, free);
}
