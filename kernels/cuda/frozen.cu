#include "kernels/cuda/frozen.cuh"

namespace
{
__global__ void rows_kernel(frozen_rows op)
{
    size_t i = thread_index(), width = op.table.columns / 8;
    if (i < op.count * width)
        reinterpret_cast<eight *>(op.batch)[i] =
            load_eight(op.table, op.rows[i / width] * width + i % width);
}

__global__ void round_kernel(frozen from, uint4 *to, size_t eights)
{
    if (thread_index() < eights)
        to[thread_index()] = pack_bf16(load_eight(from, thread_index()));
}

constexpr int EXPANDED_PER_THREAD = 4;

__global__ void expand_kernel(const uint32_t *__restrict__ codes, const float *__restrict__ scales,
                              uint4 *__restrict__ to, size_t eights)
{
    const float *levels = shared_levels();
    size_t first = static_cast<size_t>(blockIdx.x) * BLOCK * EXPANDED_PER_THREAD + threadIdx.x;
#pragma unroll
    for (size_t turn = 0; turn < EXPANDED_PER_THREAD; turn++) {
        size_t index = min(first + turn * BLOCK, eights - 1);
        eight values = expand_nf4(codes[index], scales[index / (NF4_BLOCK / 8)], levels);
        if (first + turn * BLOCK < eights)
            to[index] = pack_bf16(values);
    }
}

__global__ void quantise_kernel(quantise op, size_t eights)
{
    size_t index = thread_index();
    eight values = index < eights ? load_eight(op.from, index) : eight{};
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
    if (op->fp8)
        return fp8_frozen_product(device, *op);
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
