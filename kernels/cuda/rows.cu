/* One warp a row. */
#include "kernels/cuda/backend.cuh"

static __global__ void gather_kernel(gather_rows op)
{
    size_t i = thread_index() / WARP, width = op.width;
    if (i >= static_cast<size_t>(op.count))
        return;
    const float *from = op.table + op.rows[i] * width;
    for (size_t j = lane_index(); j < width; j += WARP)
        op.batch[i * width + j] = from[j];
}

void cuda_gather_rows(struct device *device, const gather_rows *op)
{
    launch(device, gather_kernel, warp_each(op->count), *op);
}

static __global__ void scatter_add_kernel(scatter_add_rows op)
{
    size_t i = thread_index() / WARP, width = op.width;
    if (i >= static_cast<size_t>(op.count))
        return;
    float *to = op.table + op.rows[i] * width;
    for (size_t j = lane_index(); j < width; j += WARP)
        atomicAdd(to + j, op.batch[i * width + j]);
}

void cuda_scatter_add_rows(struct device *device, const scatter_add_rows *op)
{
    launch(device, scatter_add_kernel, warp_each(op->count), *op);
}
