#include "kernels/cpu/backend.h"

VECTORISED static void rotate_row(const struct rotate_heads *op, size_t row)
{
    size_t half = op->head_size / 2;
    const float *cosines = op->turns + 2 * half * op->positions[row], *sines = cosines + half;
    float sign = op->backwards ? -1 : 1, *head = op->values + row * op->stride;
    for (int i = 0; i < op->heads; i++, head += 2 * half)
#pragma omp simd
        for (size_t j = 0; j < half; j++) {
            float x = head[j], y = head[half + j], sine = sign * sines[j];
            head[j] = x * cosines[j] - y * sine;
            head[half + j] = y * cosines[j] + x * sine;
        }
}

void cpu_rotate_heads(struct device *device, const struct rotate_heads *op)
{
    PARALLEL_FOR(device, (size_t)op->rows * op->heads * op->head_size)
    for (int row = 0; row < op->rows; row++)
        rotate_row(op, row);
}
