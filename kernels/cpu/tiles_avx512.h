/* The sizes that tile_kernel.h takes for AVX-512. */
#ifndef EROS_KERNELS_CPU_TILES_AVX512_H
#define EROS_KERNELS_CPU_TILES_AVX512_H

enum {
    LANES = 16,
    /* The sums fill 24 of the 32 registers. */
    TILE_ROWS = 8,
    TILE_VECTORS = 3,
    /* About half of a 1 MiB cache. */
    BLOCK_DEPTH = 576,
    BLOCK_FLOATS = 576 * 240,
};

#endif
