#include "kernels/cuda/backend.cuh"

#include <float.h>

/* Loads in flight for each thread. They also share one rescaling of the running sum. */
constexpr int UNROLL = 8;

/* One block a row, which is read twice and written once: the first pass finds the largest score
 * and the sum together. */
static __global__ void softmax_kernel(softmax_loss op)
{
    float *scores = op.scores + static_cast<size_t>(blockIdx.x) * op.columns;
    int answer = op.targets[blockIdx.x], stride = static_cast<int>(blockDim.x);
    float target = scores[answer], own_largest = -FLT_MAX, own_sum = 0, values[UNROLL];
    auto load = [&](int first) {
#pragma unroll
        for (int k = 0; k < UNROLL; k++)
            values[k] = first + k * stride < op.columns ? scores[first + k * stride] : -INFINITY;
    };
    for (int first = static_cast<int>(threadIdx.x); first < op.columns; first += UNROLL * stride) {
        load(first);
        float before = own_largest;
#pragma unroll
        for (float value : values)
            own_largest = fmaxf(own_largest, value);
        own_sum *= __expf(before - own_largest);
#pragma unroll
        for (float value : values)
            own_sum += __expf(value - own_largest);
    }
    float largest = block_max(own_largest);
    float sum = block_sum(own_sum * __expf(own_largest - largest)), factor = op.scale / sum;
    for (int first = static_cast<int>(threadIdx.x); first < op.columns; first += UNROLL * stride) {
        load(first);
#pragma unroll
        for (int k = 0; k < UNROLL; k++)
            if (int j = first + k * stride; j < op.columns)
                scores[j] = factor * __expf(values[k] - largest) - (j == answer ? op.scale : 0);
    }
    if (threadIdx.x == 0)
        op.losses[blockIdx.x] += logf(sum) + (largest - target);
}

/* Large blocks keep few rows in flight, so that the second pass finds its row still in L2. */
void cuda_softmax_loss(struct device *device, const softmax_loss *op)
{
    unsigned warps = blocks_for(op->columns, size_t{WARP} * UNROLL);
    launch(device, softmax_kernel, {static_cast<unsigned>(op->rows), WARP * min(warps, 32u)}, *op);
}

/* One warp a row. */
static __global__ void soft_target_kernel(soft_target_loss op)
{
    size_t i = thread_index() / WARP;
    if (i >= static_cast<size_t>(op.rows))
        return;
    float *scores = op.scores + i * op.columns;
    const float *targets = op.targets + i * op.columns;
    float largest = -FLT_MAX, sum = 0, weight = 0, shortfall = 0;
    for (int j = lane_index(); j < op.columns; j += WARP)
        largest = fmaxf(largest, scores[j]);
    largest = warp_max(largest);
    for (int j = lane_index(); j < op.columns; j += WARP) {
        sum += __expf(scores[j] - largest);
        weight += targets[j];
        shortfall += targets[j] * (largest - scores[j]);
    }
    sum = warp_sum(sum);
    weight = warp_sum(weight);
    shortfall = warp_sum(shortfall);
    for (int j = lane_index(); j < op.columns; j += WARP)
        scores[j] = op.scale * (weight / sum * __expf(scores[j] - largest) - targets[j]);
    if (lane_index() == 0)
        op.losses[i] += weight * logf(sum) + shortfall;
}

void cuda_soft_target_loss(struct device *device, const soft_target_loss *op)
{
    launch(device, soft_target_kernel, warp_each(op->rows), *op);
}

/* One warp a row. */
static __global__ void sampled_kernel(sampled_softmax_loss op)
{
    size_t i = thread_index() / WARP, width = op.width;
    if (i >= static_cast<size_t>(op.rows))
        return;
    int answer = op.targets[i];
    float *scores = op.scores + i * op.columns;
    auto score = [&](int j) { return op.samples[j] == answer ? -INFINITY : scores[j] + op.offset; };

    float target = 0;
    for (size_t j = lane_index(); j < width; j += WARP)
        target += op.queries[i * width + j] * op.table[answer * width + j];
    target = warp_sum(target);
    float largest = target, others = 0;
    for (int j = lane_index(); j < op.columns; j += WARP)
        largest = fmaxf(largest, score(j));
    largest = warp_max(largest);
    for (int j = lane_index(); j < op.columns; j += WARP)
        others += __expf(score(j) - largest);
    others = warp_sum(others);
    float sum = others + __expf(target - largest), factor = op.scale / sum;
    for (int j = lane_index(); j < op.columns; j += WARP)
        scores[j] = factor * __expf(score(j) - largest);
    if (lane_index() == 0) {
        op.d_targets[i] = -factor * others;
        op.losses[i] += logf(sum) + (largest - target);
    }
}

void cuda_sampled_softmax_loss(struct device *device, const sampled_softmax_loss *op)
{
    launch(device, sampled_kernel, warp_each(op->rows), *op);
}
