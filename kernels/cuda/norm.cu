/* One block a row, or one warp a head. */
#include "kernels/cuda/backend.cuh"

static launch_shape block_each(const rms_norm &op)
{
    /* A thread for every four columns or so, in whole warps. */
    return {static_cast<unsigned>(op.rows),
            min(blocks_for(op.width, size_t{4} * WARP) * WARP, 1024u)};
}

static __device__ float inverse_rms(const rms_norm &op, float own_squares)
{
    return rsqrtf(block_sum(own_squares) / static_cast<float>(op.width) + op.epsilon);
}

static __global__ void forward_kernel(rms_norm op)
{
    size_t width = op.width, at = blockIdx.x * width;
    float squares = 0;
    for (size_t j = threadIdx.x; j < width; j += blockDim.x)
        squares += op.input[at + j] * op.input[at + j];
    float scale = inverse_rms(op, squares);
    for (size_t j = threadIdx.x; j < width; j += blockDim.x)
        op.output[at + j] = op.gain[j] * op.input[at + j] * scale;
}

void cuda_rms_norm(struct device *device, const rms_norm *op)
{
    launch(device, forward_kernel, block_each(*op), *op);
}

static __global__ void backward_kernel(rms_norm_backward back)
{
    const rms_norm &op = back.forward;
    size_t width = op.width, at = blockIdx.x * width;
    const float *input = op.input + at, *d_output = back.d_output + at;
    float squares = 0, dot = 0;
    for (size_t j = threadIdx.x; j < width; j += blockDim.x) {
        squares += input[j] * input[j];
        dot += d_output[j] * op.gain[j] * input[j];
    }
    float scale = inverse_rms(op, squares);
    float along = block_sum(dot) * scale * scale / static_cast<float>(width);
    for (size_t j = threadIdx.x; j < width; j += blockDim.x) {
        back.d_input[at + j] += scale * (d_output[j] * op.gain[j] - along * input[j]);
        if (back.d_gain)
            atomicAdd(back.d_gain + j, d_output[j] * input[j] * scale);
    }
}

void cuda_rms_norm_backward(struct device *device, const rms_norm_backward *back)
{
    launch(device, backward_kernel, block_each(back->forward), *back);
}

/* Where a warp's head starts in each array. */
struct head_place {
    size_t row, in_values, in_gains, in_before;
};

static __device__ head_place place_of_head(const norm_heads &op)
{
    size_t head = thread_index() / WARP, row = head / op.heads;
    size_t column = head % op.heads * op.head_size;
    return {row, row * op.stride + column, column, head * op.head_size};
}

static __device__ float inverse_rms(const norm_heads &op, const float *head)
{
    float squares = 0;
    for (int j = lane_index(); j < op.head_size; j += WARP)
        squares += head[j] * head[j];
    return rsqrtf(warp_sum(squares) / static_cast<float>(op.head_size) + op.epsilon);
}

static __global__ void heads_kernel(norm_heads op)
{
    head_place at = place_of_head(op);
    if (at.row >= static_cast<size_t>(op.rows))
        return;
    float *values = op.values + at.in_values, scale = inverse_rms(op, values);
    for (int j = lane_index(); j < op.head_size; j += WARP) {
        if (op.before)
            op.before[at.in_before + j] = values[j];
        values[j] *= op.gains[at.in_gains + j] * scale;
    }
}

void cuda_norm_heads(struct device *device, const norm_heads *op)
{
    launch(device, heads_kernel, warp_each(static_cast<size_t>(op->rows) * op->heads), *op);
}

static __global__ void heads_backward_kernel(norm_heads_backward back)
{
    const norm_heads &op = back.forward;
    head_place at = place_of_head(op);
    if (at.row >= static_cast<size_t>(op.rows))
        return;
    const float *input = op.before + at.in_before, *gains = op.gains + at.in_gains;
    float *gradient = back.gradient + at.in_values, scale = inverse_rms(op, input), dot = 0;
    for (int j = lane_index(); j < op.head_size; j += WARP)
        dot += gradient[j] * gains[j] * input[j];
    float along = warp_sum(dot) * scale * scale / static_cast<float>(op.head_size);
    for (int j = lane_index(); j < op.head_size; j += WARP)
        gradient[j] = scale * (gradient[j] * gains[j] - along * input[j]);
}

void cuda_norm_heads_backward(struct device *device, const norm_heads_backward *back)
{
    size_t heads = static_cast<size_t>(back->forward.rows) * back->forward.heads;
    launch(device, heads_backward_kernel, warp_each(heads), *back);
}
