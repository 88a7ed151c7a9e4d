/*
 * Our own matrix product, for x86 processors with AVX2 or AVX-512. OpenBLAS copies both factors and
 * clears the result before it multiplies, which takes a tenth to a half of the time at our shapes.
 * This copies only b, reads a where it lies, and never clears c.
 *
 * A block of b is copied into panels that stay in the core's own cache; a frozen matrix is expanded
 * on the way, so it never exists whole in FP32. Each strip of a few rows of a then meets every
 * panel, and the sums of that tile stay in registers. tile_kernel.h is that code, and each
 * tiles_*.c compiles it for one set of instructions.
 */
#ifndef EROS_KERNELS_CPU_TILES_H
#define EROS_KERNELS_CPU_TILES_H

#include "kernels/cpu/backend.h"

/* `p` is complete, and none of its sizes is 0. */
struct tiled_product {
    struct matmul p;
    /* If this is set it stands for p.b, which begins at its value number `first_frozen`. */
    const struct frozen *frozen;
    size_t first_frozen;
};

static inline const float *a_at(const struct matmul *p, size_t row, size_t k)
{
    return p->a + (p->transpose_a ? k * p->a_stride + row : row * p->a_stride + k);
}

/* Multiplies on the calling thread. */
typedef void tile_kernel(const struct tiled_product *product);

/* Each is NULL on a processor that lacks its instructions. */
tile_kernel *tiles_avx2(void);
tile_kernel *tiles_avx512(void);
tile_kernel *tiles_avx512_bf16(void); /* rounds both factors to BF16, and sums in FP32 */

/* The best for this processor, chosen as the program starts; tests put others in. Without `fp32`,
 * OpenBLAS multiplies. */
extern struct tile_kernels {
    tile_kernel *fp32, *bf16;
} cpu_tiles;

#endif
