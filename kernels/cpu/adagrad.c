#include <math.h>

#include "kernels/cpu/backend.h"

enum {
    PIECE = 4096
};

VECTORISED static void update(float *restrict values, float *restrict sums,
                              const float *restrict gradients, size_t count, float rate)
{
    for (size_t j = 0; j < count; j++) {
        sums[j] += gradients[j] * gradients[j];
        values[j] -= rate * gradients[j] / (sqrtf(sums[j]) + ADAGRAD_EPSILON);
    }
}

void cpu_adagrad(struct device *device, const struct adagrad *op)
{
    PARALLEL_FOR(device, op->count)
    for (size_t first = 0; first < op->count; first += PIECE)
        update(op->values + first, op->sums + first, op->gradients + first,
               op->count - first < PIECE ? op->count - first : PIECE, op->rate);
}

/* Threads own runs of rows, so that no two write to one cache line of the claims. */
static inline bool owns(int32_t row, int thread, int threads)
{
    return row / FLOATS_PER_LINE % threads == thread;
}

/* The first mention of a row claims it, and collects the gradients of the later ones. */
VECTORISED static void merge_own_rows(const struct sparse_adagrad *op, int thread, int threads)
{
    size_t width = op->width;
    for (int i = 0; i < op->count; i++) {
        int32_t *claim = &op->claims[op->rows[i]];
        if (!owns(op->rows[i], thread, threads))
            continue;
        if (*claim == 0) {
            *claim = i + 1;
            continue;
        }
        float *restrict to = op->gradients + (*claim - 1) * width;
        const float *restrict from = op->gradients + i * width;
        for (size_t j = 0; j < width; j++)
            to[j] += from[j];
    }
}

static void update_own_rows(const struct sparse_adagrad *op, int thread, int threads)
{
    size_t width = op->width;
    for (int i = 0; i < op->count; i++) {
        int32_t row = op->rows[i];
        if (i + ROWS_AHEAD < op->count && owns(op->rows[i + ROWS_AHEAD], thread, threads)) {
            prefetch_row(op->sums, width, op->rows, i, op->count);
            prefetch_row(op->values, width, op->rows, i, op->count);
        }
        if (!owns(row, thread, threads) || op->claims[row] != i + 1)
            continue;
        update(op->values + row * width, op->sums + row * width, op->gradients + i * width, width,
               op->rate);
        op->claims[row] = 0;
    }
}

void cpu_sparse_adagrad(struct device *device, const struct sparse_adagrad *op)
{
    PARALLEL_FOR(device, (size_t)op->count * op->width)
    for (int thread = 0; thread < device->threads; thread++) {
        merge_own_rows(op, thread, device->threads);
        update_own_rows(op, thread, device->threads);
    }
}
