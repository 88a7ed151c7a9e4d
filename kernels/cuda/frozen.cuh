/* Reads frozen matrices. A thread takes eight neighbouring values, which are 16 bytes in BF16. */
#ifndef EROS_KERNELS_CUDA_FROZEN_CUH
#define EROS_KERNELS_CUDA_FROZEN_CUH

#include "kernels/cuda/bf16.cuh"

static __constant__ const float LEVELS[16] = NF4_LEVELS;

inline size_t eights_of(const frozen &matrix)
{
    return static_cast<size_t>(matrix.rows) * matrix.columns / 8;
}

/* The bits move into place, and a product corrects the exponent's bias. */
__device__ inline float from_f16(uint32_t half)
{
    return __uint_as_float((half & 0x8000u) << 16 | (half & 0x7fffu) << 13) * 0x1p112f;
}

/* From any format but NF4. */
__device__ inline eight load_eight(const frozen &matrix, size_t index)
{
    if (matrix.format == FROZEN_F32)
        return static_cast<const eight *>(matrix.values)[index];
    uint4 loaded = static_cast<const uint4 *>(matrix.values)[index];
    if (matrix.format == FROZEN_BF16)
        return unpack_bf16(loaded);
    uint32_t pairs[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
    eight values;
    for (int i = 0; i < 8; i++)
        values.at[i] = from_f16(pairs[i / 2] >> i % 2 * 16);
    return values;
}

/* Lanes want different levels at once, which constant memory would serve one by one. Every thread
 * of the block must call this. */
static __device__ inline const float *shared_levels()
{
    __shared__ float levels[16];
    if (threadIdx.x < 16)
        levels[threadIdx.x] = LEVELS[threadIdx.x];
    __syncthreads();
    return levels;
}

__device__ inline eight expand_nf4(uint32_t codes, float scale, const float *levels)
{
    eight values;
    for (int i = 0; i < 8; i++)
        values.at[i] = scale * levels[codes >> 4 * i & 15];
    return values;
}

/* In frozen_fp8.cu. */
void fp8_frozen_product(struct device *device, const frozen_product &op);

#endif
