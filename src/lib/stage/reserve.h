/*
 * The part of a node's scratch disk that is left to its owner. Two lines divide the free space:
 *
 *   0 ... reserve              is never to be used
 *     ... reserve + margin     is for commits, and for what a job writes as it is being stopped
 *     ... and all above        is for jobs, their inputs, the cache and peers' parts
 *
 * A process has one such disk, so the setting is the process's. erosd sets none, and then keeps
 * only the few MiB that its database needs.
 */
#ifndef EROS_STAGE_RESERVE_H
#define EROS_STAGE_RESERVE_H

#include <stdbool.h>
#include <stdint.h>

/* In bytes. */
struct disk_space {
    int64_t size;
    int64_t free; /* for users; less if the disk's inodes would run out first */
    int64_t reserve;
    int64_t margin;
    int64_t bytes_an_inode; /* so a file counts for at least this much */
};

/* Call before there are other threads. A negative size asks for reserve_by_default(). */
void reserve_set(int mebibytes);
int64_t reserve_by_default(int64_t disk_size);

/* Returns -1 with errno set. A filesystem that states no size counts as vast and empty. */
int disk_space_read(struct disk_space *space, const char *path);
/* What lies above both lines. It may be negative. */
int64_t disk_space_for_jobs(const struct disk_space *space);

#endif
