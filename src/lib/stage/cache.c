#include "lib/stage/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/base/thread.h"

#define BLOCK_BYTES 4096
#define ITEMS_MAX 400000         /* twice the most that a job has; about 60 MB of memory */
#define RESERVE_BYTES (32 << 20) /* the cache is empty well before the disk counts as full */
#define GIVE_UP_CHECK_SECONDS 0.25

struct item {
    char digest[DIGEST_SIZE]; /* first, so that a digest can stand for an item in a search */
    bool lent;
    int borrowers; /* with those that wait */
    int64_t bytes; /* while it is lent, what it will grow to */
    int64_t used_at;
    TAILQ_ENTRY(item) order;
};

struct cache {
    int folder;
    int64_t most_bytes;
    pthread_mutex_t lock;
    pthread_cond_t returned;
    void *by_digest;
    TAILQ_HEAD(, item) by_use; /* the least recent first */
    int64_t count;
    int64_t bytes;
    int64_t borrowed_bytes;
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
    unlinkat(cache->folder, item->digest, 0);
    resize(cache, item, 0);
    cache->count--;
    tdelete(item, &cache->by_digest, compare_digests);
    TAILQ_REMOVE(&cache->by_use, item, order);
    free(item);
}

static int64_t size_on_disk(const struct cache *cache, const char *digest)
{
    struct stat status;
    return fstatat(cache->folder, digest, &status, 0) == 0 ? status.st_size : 0;
}

/* The file's time keeps the order over a restart. */
static void use(struct cache *cache, struct item *item)
{
    utimensat(cache->folder, item->digest, NULL, 0);
    item->used_at = time(NULL);
    TAILQ_REMOVE(&cache->by_use, item, order);
    TAILQ_INSERT_TAIL(&cache->by_use, item, order);
}

/* What the cache and the free space have between them. */
static int64_t shared_bytes(const struct cache *cache)
{
    struct statvfs disk;
    if (fstatvfs(cache->folder, &disk) < 0)
        return 0;
    return (int64_t)(disk.f_bavail * disk.f_frsize) - RESERVE_BYTES + cache->bytes;
}

static int64_t allowance(const struct cache *cache, int64_t about_to_be_taken)
{
    return MIN(cache->most_bytes, (shared_bytes(cache) - about_to_be_taken) / 2);
}

static void trim(struct cache *cache, int64_t most_bytes)
{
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
    return cache->bytes;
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
    return size_on_disk(cache, digest);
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

static void join(struct cache *cache, struct item *item)
{
    cache->borrowed_bytes += item->borrowers++ == 0 ? item->bytes : 0;
}

static void leave(struct cache *cache, struct item *item)
{
    cache->borrowed_bytes -= --item->borrowers == 0 ? item->bytes : 0;
    if (item->borrowers == 0 && item->bytes == 0)
        destroy(cache, item);
}

/* A blob that is here already is lent even if it cannot stay. */
static bool make_room(struct cache *cache, struct item *item, int64_t size)
{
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
    join(cache, item);
    while (item->lent && give_up && !*give_up)
        thread_wait_until(&cache->returned, &cache->lock, clock_seconds() + GIVE_UP_CHECK_SECONDS);
    if (item->lent || !make_room(cache, item, size)) {
        leave(cache, item);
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
    resize(cache, item, size_on_disk(cache, item->digest));
    use(cache, item);
    item->lent = false;
    leave(cache, item);
    pthread_cond_broadcast(&cache->returned);
    *loan = (struct loan){0};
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

static void take_stock(struct cache *cache, const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *file; (file = readdir(folder));) {
        struct stat status;
        struct item *item = NULL;
        if (fstatat(cache->folder, file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode) && status.st_size > 0)
            item = create(cache, file->d_name);
        if (!item) {
            unlinkat(cache->folder, file->d_name, 0);
            continue;
        }
        resize(cache, item, status.st_size);
        item->used_at = status.st_mtime;
    }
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
                            .returned = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&cache->by_use);
    if (cache->folder >= 0)
        take_stock(cache, folder);
    cache_give_way(cache);
    return cache;
}

void cache_close(struct cache *cache)
{
    release_descriptor(&cache->folder);
    tdestroy(cache->by_digest, free);
}
