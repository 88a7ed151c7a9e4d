/* One block a row. */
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
