/* One block a row. */
#include "kernels/cuda/backend.cuh"

static __global__ void rotate_kernel(rotate_heads op)
{
    unsigned half = op.head_size / 2;
    const float *turns = op.turns + static_cast<size_t>(op.positions[blockIdx.x]) * op.head_size;
    float *row = op.values + static_cast<size_t>(blockIdx.x) * op.stride;
    for (unsigned pair = threadIdx.x; pair < op.heads * half; pair += BLOCK) {
        unsigned j = pair % half, at = 2 * pair - j;
        float cosine = turns[j], sine = op.backwards ? -turns[half + j] : turns[half + j];
        float x = row[at], y = row[at + half];
        row[at] = x * cosine - y * sine;
        row[at + half] = y * cosine + x * sine;
    }
}

void cuda_rotate_heads(struct device *device, const rotate_heads *op)
{
    launch(device, rotate_kernel, {static_cast<unsigned>(op->rows)}, *op);
}
