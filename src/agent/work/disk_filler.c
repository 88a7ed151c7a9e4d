/* The part of disk_use.h that needs no disk. */
#include "agent/work/disk_use.h"

/* A commit doubles what a job has written, and the cache may keep a third copy. */
#define COPIES_OF_A_WRITE 3

/* One that is filling the disk now goes before one that has long had much on it. */
const struct disk_use *disk_use_find_filler(const struct disk_use *uses, size_t count, int64_t lost,
                                            int64_t least)
{
    const struct disk_use *fastest = uses;
    const struct disk_use *largest = uses;
    int64_t recent = 0;
    for (size_t i = 0; i < count; i++) {
        recent += uses[i].recent;
        if (uses[i].recent > fastest->recent)
            fastest = &uses[i];
        if (uses[i].written > largest->written)
            largest = &uses[i];
    }
    if (count == 0 || (lost >= least && recent * COPIES_OF_A_WRITE < lost))
        return NULL;
    if (fastest->recent >= least)
        return fastest;
    return largest->written >= least ? largest : NULL;
}
