#include "kernels/cpu/backend.h"

void cpu_gather_rows(struct device *device, const struct gather_rows *op)
{
    size_t width = op->width;
    PARALLEL_FOR(device, op->count * width)
    for (int i = 0; i < op->count; i++)
        memcpy(op->batch + i * width, op->table + op->rows[i] * width, width * sizeof(float));
}

/* Each thread adds to its own rows of the table, in batch order. */
VECTORISED static void add_own_rows(const struct scatter_add_rows *op, int thread, int threads)
{
    size_t width = op->width;
    for (int i = 0; i < op->count; i++) {
        if (op->rows[i] % threads != thread)
            continue;
        float *restrict to = op->table + op->rows[i] * width;
        const float *restrict from = op->batch + i * width;
        for (size_t j = 0; j < width; j++)
            to[j] += from[j];
    }
}

void cpu_scatter_add_rows(struct device *device, const struct scatter_add_rows *op)
{
    PARALLEL_FOR(device, (size_t)op->count * op->width)
    for (int thread = 0; thread < device->threads; thread++)
        add_own_rows(op, thread, device->threads);
}
