/* Pairs of BF16 numbers in a word, the first in the low half, and the tensor cores' product. */
#ifndef EROS_KERNELS_CUDA_BF16_CUH
#define EROS_KERNELS_CUDA_BF16_CUH

#include "kernels/cuda/backend.cuh"

__device__ inline float low_bf16(uint32_t pair)
{
    return __uint_as_float(pair << 16);
}

__device__ inline float high_bf16(uint32_t pair)
{
    return __uint_as_float(pair & 0xffff0000u);
}

/*
 * multiply_tiles is c[16, 8] += a[16, 16] * b[16, 8] across a warp. With g = lane / 4 and
 * t = lane % 4, a lane holds:
 *   a: rows g, g + 8, g, g + 8, from columns 2t, 2t, 2t + 8, 2t + 8
 *   b: column g, from rows 2t and 2t + 8
 *   c: columns 2t and 2t + 1 of row g, then of row g + 8
 */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

__device__ inline uint32_t pack_bf16(float low, float high)
{
    uint32_t pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

__device__ inline void multiply_tiles(float (&c)[4], const uint32_t (&a)[4], uint32_t b0,
                                      uint32_t b1)
{
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

#else /* the same for cards before Ampere, and for the emulator */

__device__ inline uint32_t round_to_bf16(float value)
{
    uint32_t bits = __float_as_uint(value);
    return isnan(value) ? 0x7fffu : (bits + 0x7fffu + (bits >> 16 & 1)) >> 16;
}

__device__ inline uint32_t pack_bf16(float low, float high)
{
    return round_to_bf16(low) | round_to_bf16(high) << 16;
}

__device__ inline void multiply_tiles(float (&c)[4], const uint32_t (&a)[4], uint32_t b0,
                                      uint32_t b1)
{
    __shared__ uint32_t of_thread[BLOCK][6];
    uint32_t *own = of_thread[threadIdx.x];
    for (int i = 0; i < 4; i++)
        own[i] = a[i];
    own[4] = b0;
    own[5] = b1;
    __syncwarp();
    unsigned row_holders = threadIdx.x / 4 * 4;
    unsigned column_holders = threadIdx.x / WARP * WARP + threadIdx.x % 4 * 8;
#pragma unroll 1
    for (int k = 0; k < 8; k++)
        for (int i = 0; i < 4; i++) {
            uint32_t left = of_thread[row_holders + k % 4][i / 2 + k / 4 * 2];
            uint32_t right = of_thread[column_holders + i % 2 * 4 + k % 4][4 + k / 4];
            c[i] += low_bf16(left) * low_bf16(right) + high_bf16(left) * high_bf16(right);
        }
    __syncwarp();
}

#endif

struct alignas(16) eight {
    float at[8];
};

__device__ inline uint4 pack_bf16(const eight &v)
{
    return {pack_bf16(v.at[0], v.at[1]), pack_bf16(v.at[2], v.at[3]), pack_bf16(v.at[4], v.at[5]),
            pack_bf16(v.at[6], v.at[7])};
}

__device__ inline eight unpack_bf16(uint4 v)
{
    return {{low_bf16(v.x), high_bf16(v.x), low_bf16(v.y), high_bf16(v.y), low_bf16(v.z),
             high_bf16(v.z), low_bf16(v.w), high_bf16(v.w)}};
}

#endif
