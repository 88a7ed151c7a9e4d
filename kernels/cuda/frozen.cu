/* A thread takes eight neighbouring values, which are 16 bytes in BF16. */
#include "kernels/cuda/bf16.cuh"

namespace
{
__constant__ const float LEVELS[16] = NF4_LEVELS;

struct alignas(16) eight {
    float at[8];
};

size_t eights_of(const frozen &matrix)
{
    return static_cast<size_t>(matrix.rows) * matrix.columns / 8;
}

/* The bits move into place, and a product corrects the exponent's bias. */
__device__ float from_f16(uint32_t half)
{
    return __uint_as_float((half & 0x8000u) << 16 | (half & 0x7fffu) << 13) * 0x1p112f;
}

/* From any format but NF4. */
__device__ eight load(const frozen &matrix, size_t index)
{
    if (matrix.format == FROZEN_F32)
        return static_cast<const eight *>(matrix.values)[index];
    uint4 loaded = static_cast<const uint4 *>(matrix.values)[index];
    uint32_t pairs[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
    bool f16 = matrix.format == FROZEN_F16;
    eight values;
    for (int i = 0; i < 8; i += 2) {
        values.at[i] = f16 ? from_f16(pairs[i / 2]) : low_bf16(pairs[i / 2]);
        values.at[i + 1] = f16 ? from_f16(pairs[i / 2] >> 16) : high_bf16(pairs[i / 2]);
    }
    return values;
}

__device__ uint4 pack(const eight &v)
{
    return {pack_bf16(v.at[0], v.at[1]), pack_bf16(v.at[2], v.at[3]), pack_bf16(v.at[4], v.at[5]),
            pack_bf16(v.at[6], v.at[7])};
}

__global__ void rows_kernel(frozen_rows op)
{
    size_t i = thread_index(), width = op.table.columns / 8;
    if (i < op.count * width)
        reinterpret_cast<eight *>(op.batch)[i] =
            load(op.table, op.rows[i / width] * width + i % width);
}

__global__ void round_kernel(frozen from, uint4 *to, size_t eights)
{
    if (thread_index() < eights)
        to[thread_index()] = pack(load(from, thread_index()));
}

constexpr int EXPANDED_PER_THREAD = 4;

__global__ void expand_kernel(const uint32_t *__restrict__ codes, const float *__restrict__ scales,
                              uint4 *__restrict__ to, size_t eights)
{
    /* Lanes want different levels at once, which constant memory would serve one by one. */
    __shared__ float levels[16];
    if (threadIdx.x < 16)
        levels[threadIdx.x] = LEVELS[threadIdx.x];
    __syncthreads();
    size_t first = static_cast<size_t>(blockIdx.x) * BLOCK * EXPANDED_PER_THREAD + threadIdx.x;
#pragma unroll
    for (size_t turn = 0; turn < EXPANDED_PER_THREAD; turn++) {
        size_t index = min(first + turn * BLOCK, eights - 1);
        uint32_t word = codes[index];
        float scale = scales[index / (NF4_BLOCK / 8)];
        eight values;
        for (int i = 0; i < 8; i++)
            values.at[i] = scale * levels[word >> 4 * i & 15];
        if (first + turn * BLOCK < eights)
            to[index] = pack(values);
    }
}

__global__ void quantise_kernel(quantise op, size_t eights)
{
    size_t index = thread_index();
    eight values = index < eights ? load(op.from, index) : eight{};
    float scale = 0;
    for (float value : values.at)
        scale = fmaxf(scale, fabsf(value));
    for (int distance = 1; distance < NF4_BLOCK / 8; distance *= 2)
        scale = fmaxf(scale, __shfl_xor_sync(ALL_LANES, scale, distance));
    if (index >= eights)
        return;
    uint32_t word = 0;
    for (int level = 1; level < 16; level++)
        for (int i = 0; i < 8; i++)
            if (values.at[i] > (LEVELS[level - 1] + LEVELS[level]) / 2 * scale)
                word += 1u << 4 * i;
    static_cast<uint32_t *>(op.to.values)[index] = word;
    if (index % (NF4_BLOCK / 8) == 0)
        op.to.scales[index / (NF4_BLOCK / 8)] = scale;
}

/* Typed as struct matmul wants it. */
const float *in_bf16(struct device *device, const frozen &matrix, uint4 *scratch)
{
    size_t eights = eights_of(matrix);
    if (matrix.format == FROZEN_BF16)
        return static_cast<const float *>(matrix.values);
    if (matrix.format == FROZEN_NF4)
        launch(device, expand_kernel, {blocks_for(eights, size_t{BLOCK} * EXPANDED_PER_THREAD)},
               static_cast<const uint32_t *>(matrix.values), matrix.scales, scratch, eights);
    else
        launch(device, round_kernel, {blocks_for(eights)}, matrix, scratch, eights);
    return reinterpret_cast<const float *>(scratch);
}
} // namespace

void cuda_frozen_rows(struct device *device, const frozen_rows *op)
{
    launch(device, rows_kernel,
           {blocks_for(static_cast<size_t>(op->count) * op->table.columns / 8)}, *op);
}

void cuda_frozen_product(struct device *device, const frozen_product *op)
{
    struct matmul product = {};
    product.m = op->count;
    product.n = op->backward ? op->matrix.columns : op->matrix.rows;
    product.k = op->backward ? op->matrix.rows : op->matrix.columns;
    frozen input = {FROZEN_F32, product.m, product.k, const_cast<float *>(op->input), nullptr};
    uint4 *scratch = static_cast<uint4 *>(op->scratch);
    product.a = in_bf16(device, input, scratch + eights_of(op->matrix));
    product.b = in_bf16(device, op->matrix, scratch);
    product.c = op->output;
    product.transpose_b = !op->backward;
    product.accumulate = op->accumulate;
    cuda_matmul_of(device, &product, CUDA_R_16BF);
}

void cuda_quantise(struct device *device, const quantise *op)
{
    size_t eights = eights_of(op->from);
    launch(device, quantise_kernel, {blocks_for(eights)}, *op, eights);
}
