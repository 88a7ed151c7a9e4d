#include "lib/stage/reserve.h"

#include <sys/param.h>
#include <sys/statvfs.h>

#define DATABASE_BYTES (8 << 20)
#define USUAL_BYTES 5000000000
#define LEAST_BYTES (16 << 20)
#define USUAL_SHARE 20 /* a twentieth of a large disk */
#define MOST_SHARE 5   /* a fifth of a small one */
#define MARGIN_SHARE 4 /* of the reserve */
#define LEAST_MARGIN_BYTES (4 << 20)
#define VAST_BYTES ((int64_t)1 << 60)

static bool is_on_node;
static int chosen_mebibytes;

void reserve_set(int mebibytes)
{
    is_on_node = true;
    chosen_mebibytes = mebibytes;
}

int64_t reserve_by_default(int64_t disk_size)
{
    int64_t usual = MAX(USUAL_BYTES, disk_size / USUAL_SHARE);
    int64_t affordable = MIN(usual, disk_size / MOST_SHARE);
    return MAX(affordable, LEAST_BYTES);
}

static void draw_lines(struct disk_space *space)
{
    if (!is_on_node) {
        space->reserve = DATABASE_BYTES;
        return;
    }
    if (chosen_mebibytes < 0)
        space->reserve = reserve_by_default(space->size);
    else
        space->reserve = MAX((int64_t)chosen_mebibytes << 20, LEAST_BYTES);
    space->margin = MAX(space->reserve / MARGIN_SHARE, LEAST_MARGIN_BYTES);
}

int disk_space_read(struct disk_space *space, const char *path)
{
    struct statvfs disk;
    *space = (struct disk_space){0};
    if (statvfs(path, &disk) < 0)
        return -1;
    space->size = (int64_t)(disk.f_blocks * disk.f_frsize);
    space->free = (int64_t)(disk.f_bavail * disk.f_frsize);
    /* btrfs states no number of inodes, and a tmpfs may have more of them than it has blocks. */
    if (disk.f_files > 0 && disk.f_files <= disk.f_blocks) {
        space->bytes_an_inode = space->size / (int64_t)disk.f_files;
        space->free = MIN(space->free, (int64_t)disk.f_favail * space->bytes_an_inode);
    }
    draw_lines(space);
    if (space->size == 0)
        space->size = space->free = VAST_BYTES;
    return 0;
}

int64_t disk_space_for_jobs(const struct disk_space *space)
{
    return space->free - space->reserve - space->margin;
}
