#include "kernels/cpu/tiles.h"

#ifdef __x86_64__

#define TARGET __attribute__((target("avx2,fma")))

enum {
    LANES = 8,
    /* The sums fill twelve of the sixteen registers. */
    TILE_ROWS = 6,
    TILE_VECTORS = 2,
    /* Half of a 512 KiB cache. */
    BLOCK_DEPTH = 256,
    BLOCK_FLOATS = 60 * 1024,
};

#include "kernels/cpu/tile_kernel.h"

#endif

tile_kernel *tiles_avx2(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return multiply_by_tiles;
#endif
    return NULL;
}
