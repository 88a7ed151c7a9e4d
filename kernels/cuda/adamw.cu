/* The norm is summed in two stages with a fixed order, so that a step is repeatable. */
#include "kernels/cuda/backend.cuh"

static_assert(ADAMW_SCRATCH <= BLOCK);
constexpr int PER_THREAD = 8;

static __global__ void squares_kernel(adamw op)
{
    float sum = 0;
    for (size_t i = thread_index(); i < op.count; i += static_cast<size_t>(gridDim.x) * BLOCK)
        sum += op.gradients[i] * op.gradients[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        op.scratch[blockIdx.x] = sum;
}

static __global__ void update_kernel(adamw op, adamw_factors factors, unsigned parts)
{
    float scale = 1;
    if (parts) {
        float norm = sqrtf(block_sum(threadIdx.x < parts ? op.scratch[threadIdx.x] : 0.0f));
        scale = fminf(1, op.largest_norm / (norm + 1e-6f));
    }
    for (size_t i = thread_index(); i < op.count; i += static_cast<size_t>(gridDim.x) * BLOCK) {
        float gradient = op.gradients[i] * scale;
        float mean = float(ADAMW_BETA1) * op.means[i] + float(1 - ADAMW_BETA1) * gradient;
        float variance =
            float(ADAMW_BETA2) * op.variances[i] + float(1 - ADAMW_BETA2) * gradient * gradient;
        float spread = sqrtf(variance * factors.variance_scale) + float(ADAMW_EPSILON);
        op.values[i] = op.values[i] * factors.keep - factors.rate * mean / spread;
        op.means[i] = mean;
        op.variances[i] = variance;
        op.gradients[i] = 0;
    }
}

void cuda_adamw(struct device *device, const adamw *op)
{
    unsigned blocks = blocks_for(op->count, size_t{BLOCK} * PER_THREAD);
    unsigned parts = op->largest_norm > 0 ? min(blocks, unsigned{ADAMW_SCRATCH}) : 0;
    launch(device, squares_kernel, {parts}, *op);
    launch(device, update_kernel, {blocks}, *op, adamw_factors_of(op), parts);
}
