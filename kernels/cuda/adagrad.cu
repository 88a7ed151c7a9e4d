#include "kernels/cuda/backend.cuh"

static __device__ void update(float *value, float *sum, float gradient, float rate)
{
    float old_value = *value, new_sum = *sum + gradient * gradient;
    *sum = new_sum;
    *value = old_value - rate * gradient / (sqrtf(new_sum) + ADAGRAD_EPSILON);
}

/* A thread takes four neighbours. */
static __global__ void dense_kernel(adagrad op)
{
    size_t first = 4 * thread_index();
    if (first + 4 > op.count) {
        for (size_t i = first; i < op.count; i++)
            update(op.values + i, op.sums + i, op.gradients[i], op.rate);
        return;
    }
    float4 values = *reinterpret_cast<float4 *>(op.values + first);
    float4 sums = *reinterpret_cast<float4 *>(op.sums + first);
    float4 gradients = *reinterpret_cast<const float4 *>(op.gradients + first);
    update(&values.x, &sums.x, gradients.x, op.rate);
    update(&values.y, &sums.y, gradients.y, op.rate);
    update(&values.z, &sums.z, gradients.z, op.rate);
    update(&values.w, &sums.w, gradients.w, op.rate);
    *reinterpret_cast<float4 *>(op.values + first) = values;
    *reinterpret_cast<float4 *>(op.sums + first) = sums;
}

void cuda_adagrad(struct device *device, const adagrad *op)
{
    launch(device, dense_kernel, {blocks_for(op->count, size_t{4} * BLOCK)}, *op);
}

/* The first warp to reach a row claims it, and the others add their gradients to that warp's. */
static __global__ void merge_kernel(sparse_adagrad op)
{
    size_t i = thread_index() / WARP, width = op.width;
    if (i >= static_cast<size_t>(op.count))
        return;
    int claim = 0;
    if (lane_index() == 0)
        claim = atomicCAS(op.claims + op.rows[i], 0, static_cast<int>(i) + 1);
    claim = __shfl_sync(ALL_LANES, claim, 0);
    for (size_t j = lane_index(); claim != 0 && j < width; j += WARP)
        atomicAdd(op.gradients + (claim - 1) * width + j, op.gradients[i * width + j]);
}

/* Other warps may read a claim before or after it is cleared: it is theirs in neither case. */
static __global__ void sparse_kernel(sparse_adagrad op)
{
    size_t i = thread_index() / WARP, width = op.width;
    if (i >= static_cast<size_t>(op.count))
        return;
    int row = op.rows[i], own = static_cast<int>(i) + 1, claim = 0;
    if (lane_index() == 0)
        claim = atomicCAS(op.claims + row, own, 0);
    claim = __shfl_sync(ALL_LANES, claim, 0);
    for (size_t j = lane_index(); claim == own && j < width; j += WARP)
        update(op.values + row * width + j, op.sums + row * width + j, op.gradients[i * width + j],
               op.rate);
}

void cuda_sparse_adagrad(struct device *device, const sparse_adagrad *op)
{
    launch(device, merge_kernel, warp_each(op->count), *op);
    launch(device, sparse_kernel, warp_each(op->count), *op);
}
