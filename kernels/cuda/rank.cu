#include "kernels/cuda/backend.cuh"

/* One block a row. */
static __global__ void rank_kernel(filtered_rank op)
{
    size_t i = blockIdx.x;
    const float *scores = op.scores + i * op.columns;
    float target = scores[op.targets[i]];
    int ahead = 0, thread = static_cast<int>(threadIdx.x);
    for (int j = thread; j < op.columns; j += BLOCK)
        ahead += !(scores[j] < target);
    for (int k = op.begins[i] + thread; k < op.ends[i]; k += BLOCK)
        ahead -= !(scores[op.answers[k]] < target);
    float total = block_sum(static_cast<float>(ahead));
    if (thread == 0)
        op.ranks[i] = 1 + total;
}

void cuda_filtered_rank(struct device *device, const filtered_rank *op)
{
    launch(device, rank_kernel, {static_cast<unsigned>(op->rows)}, *op);
}
