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

/* One warp a row of the output. It takes the matrix's rows in turn, so that sums are repeatable. */
static __global__ void mix_kernel(sparse_mix op)
{
    size_t i = thread_index() / WARP;
    if (i >= static_cast<size_t>(op.matrix.rows / op.group))
        return;
    float *sums = op.output + i * op.width;
    for (int member = 0; member < op.group; member++) {
        const int32_t *start = op.matrix.starts + i * op.group + member;
        float weight = op.weights ? op.weights[i * op.weights_stride + member] : 1;
        for (int at = start[0] + lane_index(); at < start[1]; at += WARP)
            sums[op.matrix.entries[at].column] += weight * op.matrix.entries[at].weight;
        __syncwarp();
    }
}

void cuda_sparse_mix(struct device *device, const sparse_mix *op)
{
    launch(device, mix_kernel, warp_each(op->matrix.rows / op->group), *op);
}

static __global__ void mix_backward_kernel(sparse_mix_backward op)
{
    size_t row = thread_index() / WARP, i = row / op.group;
    if (row >= static_cast<size_t>(op.matrix.rows))
        return;
    const float *d_sums = op.d_output + i * op.width;
    float dot = 0;
    for (int at = op.matrix.starts[row] + lane_index(); at < op.matrix.starts[row + 1]; at += WARP)
        dot += d_sums[op.matrix.entries[at].column] * op.matrix.entries[at].weight;
    dot = warp_sum(dot);
    if (lane_index() == 0)
        op.d_weights[i * op.weights_stride + row % op.group] = dot;
}

void cuda_sparse_mix_backward(struct device *device, const sparse_mix_backward *op)
{
    launch(device, mix_backward_kernel, warp_each(op->matrix.rows), *op);
}
