#include "lib/stage/digest_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <time.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/thread.h"

/* Room for 524,168 files in 32 MiB, of which only the pages in use take memory. */
#define BUCKET_COUNT 65521 /* a prime, since inode numbers come in strides */
#define BUCKET_SLOTS 8
#define NEIGHBOURS 2 /* inodes that share a bucket, so that one folder's files lie close */
#define DIGEST_BYTES 32
#define HEADING "eros digests v1\n"
#define HEADING_BYTES (sizeof HEADING - 1)
/* Two changes within one tick of a filesystem's clock get the same time. */
#define FINE_TICK_SECONDS 0.05
#define COARSE_TICK_SECONDS 1.05

struct version {
    uint64_t device;
    uint64_t inode; /* 0 in a free slot */
    int64_t size;
    uint64_t changed_ns;
};

/* A saved cache is the heading, the slots in use, and then the digest of all that. */
struct slot {
    struct version version;
    unsigned char digest[DIGEST_BYTES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct slot buckets[BUCKET_COUNT][BUCKET_SLOTS];
static size_t used_slots;
static unsigned evictions;
static bool has_news;

/* Others miss writes through a mapping (tmpfs), or have their times from elsewhere (NFS, FUSE). */
static bool dates_every_change(int fd)
{
    struct statfs disk;
    return fstatfs(fd, &disk) == 0 &&
           (disk.f_type == EXT4_SUPER_MAGIC || disk.f_type == XFS_SUPER_MAGIC ||
            disk.f_type == BTRFS_SUPER_MAGIC);
}

/* A writer rules a lease out. */
enum writer file_writer_of(int fd)
{
    /* To break a lease sends a signal, and SIGIO would end this process. */
    if (fcntl(fd, F_SETSIG, SIGURG) < 0 || fcntl(fd, F_SETLEASE, F_RDLCK) < 0)
        return errno == EAGAIN ? WRITER_PRESENT : WRITER_UNKNOWN;
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return WRITER_NONE;
}

/* A writer may have dirty pages mapped, and change them unseen. */
bool digest_cache_is_settled(int fd, const struct stat *status)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double age = difftime(now.tv_sec, status->st_ctim.tv_sec) +
                 (double)(now.tv_nsec - status->st_ctim.tv_nsec) / 1e9;
    return age > (status->st_ctim.tv_nsec ? FINE_TICK_SECONDS : COARSE_TICK_SECONDS) &&
           dates_every_change(fd) && file_writer_of(fd) == WRITER_NONE;
}

/* A user can set the time of modification back, but not that of change. */
static struct version version_of(const struct stat *status)
{
    return (struct version){status->st_dev, status->st_ino, status->st_size,
                            (uint64_t)status->st_ctim.tv_sec * 1000000000 +
                                (uint64_t)status->st_ctim.tv_nsec};
}

/* The file's own slot, or else a free one. NULL if there is neither. */
static struct slot *find(const struct version *version, struct slot **bucket)
{
    *bucket = buckets[(version->inode / NEIGHBOURS + version->device) % BUCKET_COUNT];
    for (struct slot *slot = *bucket; slot < *bucket + BUCKET_SLOTS; slot++)
        if (!slot->version.inode ||
            (slot->version.inode == version->inode && slot->version.device == version->device))
            return slot;
    return NULL;
}

static void insert(const struct slot *news)
{
    if (!news->version.inode)
        return;
    struct slot *bucket;
    struct slot *slot = find(&news->version, &bucket);
    if (!slot)
        slot = &bucket[evictions++ % BUCKET_SLOTS];
    used_slots += !slot->version.inode;
    *slot = *news;
}

void digest_cache_remember(const struct stat *status, const char *digest)
{
    struct slot slot = {.version = version_of(status)};
    for (size_t i = 0; i < DIGEST_BYTES; i++)
        slot.digest[i] =
            (unsigned char)strtol((char[]){digest[2 * i], digest[2 * i + 1], 0}, NULL, 16);
    HOLD(&lock);
    insert(&slot);
    has_news = true;
}

bool digest_cache_recall(const struct stat *status, char digest[DIGEST_SIZE])
{
    static const char digits[] = "0123456789abcdef";
    struct version version = version_of(status);
    struct slot *bucket;
    HOLD(&lock);
    const struct slot *slot = find(&version, &bucket);
    if (!slot || !version.inode || memcmp(&slot->version, &version, sizeof version) != 0)
        return false;
    for (size_t i = 0; i < DIGEST_BYTES; i++) {
        digest[2 * i] = digits[slot->digest[i] >> 4];
        digest[2 * i + 1] = digits[slot->digest[i] & 15];
    }
    digest[DIGEST_SIZE - 1] = '\0';
    return true;
}

/* Leaves room for a digest after them. NULL if there is nothing to save. */
static char *copy_news(size_t *size)
{
    HOLD(&lock);
    char *data =
        has_news ? malloc(HEADING_BYTES + used_slots * sizeof(struct slot) + DIGEST_SIZE) : NULL;
    if (!data)
        return NULL;
    memcpy(data, HEADING, HEADING_BYTES);
    *size = HEADING_BYTES;
    for (size_t i = 0; i < BUCKET_COUNT; i++)
        for (size_t j = 0; j < BUCKET_SLOTS && buckets[i][j].version.inode; j++) {
            memcpy(data + *size, &buckets[i][j], sizeof(struct slot));
            *size += sizeof(struct slot);
        }
    has_news = false;
    return data;
}

int digest_cache_save(const char *path, struct error *error)
{
    size_t size = 0;
    AUTO_FREE char *data = copy_news(&size);
    if (!data)
        return 0;
    digest_of(data + size, data, size);
    return file_replace(path, data, size + DIGEST_SIZE, 0600, error);
}

void digest_cache_load(const char *path)
{
    size_t size = 0;
    char digest[DIGEST_SIZE];
    struct error absent;
    AUTO_FREE char *data =
        file_read(path, HEADING_BYTES + sizeof buckets + DIGEST_SIZE, &size, &absent);
    if (size < HEADING_BYTES + DIGEST_SIZE || !text_after(data, HEADING))
        return;
    size -= DIGEST_SIZE;
    digest_of(digest, data, size);
    if (memcmp(digest, data + size, DIGEST_SIZE) != 0)
        return;
    HOLD(&lock);
    for (size_t at = HEADING_BYTES; at + sizeof(struct slot) <= size; at += sizeof(struct slot)) {
        struct slot slot;
        memcpy(&slot, data + at, sizeof slot);
        insert(&slot);
    }
}
