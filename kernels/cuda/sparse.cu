/* One warp a row of the matrix, with a lane for each column of the table. */
#include "kernels/cuda/backend.cuh"

static __global__ void product_kernel(sparse_product op)
{
    size_t row = thread_index() / WARP, width = op.width;
    if (row >= static_cast<size_t>(op.matrix.rows))
        return;
    int first = op.matrix.starts[row], end = op.matrix.starts[row + 1];
    for (size_t j = lane_index(); j < width; j += WARP) {
        float sum = 0;
#pragma unroll 4
        for (int at = first; at < end; at++) {
            sparse_entry entry = op.matrix.entries[at];
            sum += entry.weight * op.table[entry.column * width + j];
        }
        op.output[row * width + j] = sum;
    }
}

void cuda_sparse_product(struct device *device, const sparse_product *op)
{
    launch(device, product_kernel, warp_each(op->matrix.rows), *op);
}

static __global__ void backward_kernel(sparse_product_backward op)
{
    size_t row = thread_index() / WARP, width = op.width;
    if (row >= static_cast<size_t>(op.matrix.rows))
        return;
    int first = op.matrix.starts[row], end = op.matrix.starts[row + 1];
    for (size_t j = lane_index(); j < width; j += WARP) {
        float gradient = op.d_output[row * width + j];
        for (int at = first; at < end; at++) {
            sparse_entry entry = op.matrix.entries[at];
            atomicAdd(op.d_table + entry.column * width + j, entry.weight * gradient);
        }
    }
}

void cuda_sparse_product_backward(struct device *device, const sparse_product_backward *op)
{
    launch(device, backward_kernel, warp_each(op->matrix.rows), *op);
}
