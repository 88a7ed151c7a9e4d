#include "lib/stage/digest_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <string.h>
#include <sys/vfs.h>
#include <time.h>

#include "lib/base/text.h"
#include "lib/base/thread.h"

#define SLOT_COUNT 32749      /* a prime, since inode numbers come in strides */
#define LEAST_BYTES (1 << 16) /* a smaller file is read about as quickly */
/* Two changes within one tick of a filesystem's clock get the same time. */
#define FINE_TICK_SECONDS 0.05
#define COARSE_TICK_SECONDS 1.05

struct version {
    uint64_t device;
    uint64_t inode;
    int64_t size;
    struct timespec changed;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct slot {
    struct version version;
    char digest[DIGEST_SIZE];
} slots[SLOT_COUNT];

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
    return status->st_size >= LEAST_BYTES &&
           age > (status->st_ctim.tv_nsec ? FINE_TICK_SECONDS : COARSE_TICK_SECONDS) &&
           dates_every_change(fd) && file_writer_of(fd) == WRITER_NONE;
}

/* A user can set the time of modification back, but not that of change. */
static struct version version_of(const struct stat *status)
{
    return (struct version){status->st_dev, status->st_ino, status->st_size, status->st_ctim};
}

static struct slot *slot_of(const struct stat *status)
{
    return &slots[(status->st_ino + status->st_dev) % SLOT_COUNT];
}

void digest_cache_remember(const struct stat *status, const char *digest)
{
    struct slot *slot = slot_of(status);
    HOLD(&lock);
    slot->version = version_of(status);
    TEXT_PUT(slot->digest, "%s", digest);
}

bool digest_cache_recall(const struct stat *status, char digest[DIGEST_SIZE])
{
    const struct slot *slot = slot_of(status);
    struct version version = version_of(status);
    HOLD(&lock);
    return memcmp(&slot->version, &version, sizeof version) == 0 &&
           text_put(digest, DIGEST_SIZE, "%s", slot->digest);
}
