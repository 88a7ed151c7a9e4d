/* A thread takes four neighbours. The grid's x is the row. */
#include "kernels/cuda/backend.cuh"

namespace
{
struct alignas(16) quad {
    float at[4];
};

launch_shape thread_each(int rows, int width)
{
    return {{static_cast<unsigned>(rows), blocks_for(width / 4)}};
}

__device__ float sigmoid(float x)
{
    return 1 / (1 + __expf(-x));
}

__global__ void forward_kernel(const quad *input, quad *output, size_t quads)
{
    size_t j = blockIdx.y * BLOCK + threadIdx.x, at = 2 * quads * blockIdx.x + j;
    if (j >= quads)
        return;
    quad gate = input[at], up = input[at + quads];
    for (int i = 0; i < 4; i++)
        up.at[i] *= gate.at[i] * sigmoid(gate.at[i]);
    output[quads * blockIdx.x + j] = up;
}

__global__ void backward_kernel(quad *input, const quad *d_output, size_t quads)
{
    size_t j = blockIdx.y * BLOCK + threadIdx.x, at = 2 * quads * blockIdx.x + j;
    if (j >= quads)
        return;
    quad gate = input[at], up = input[at + quads], d = d_output[quads * blockIdx.x + j];
    for (int i = 0; i < 4; i++) {
        float x = gate.at[i], open = sigmoid(x);
        gate.at[i] = d.at[i] * up.at[i] * open * (1 + x * (1 - open));
        up.at[i] = d.at[i] * x * open;
    }
    input[at] = gate;
    input[at + quads] = up;
}
} // namespace

void cuda_swiglu(struct device *device, const swiglu *op)
{
    launch(device, forward_kernel, thread_each(op->rows, op->width),
           reinterpret_cast<const quad *>(op->input), reinterpret_cast<quad *>(op->output),
           op->width / 4);
}

void cuda_swiglu_backward(struct device *device, const swiglu_backward *op)
{
    launch(device, backward_kernel, thread_each(op->rows, op->width),
           reinterpret_cast<quad *>(op->input), reinterpret_cast<const quad *>(op->d_output),
           op->width / 4);
}
