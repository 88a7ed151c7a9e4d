#include "kernels/cpu/backend.h"

/* Columns are taken this many at a time, which a few vector registers hold. */
enum {
    STRIP = 32
};

static size_t floats_touched(const struct sparse_matrix *matrix, int width)
{
    return (size_t)matrix->starts[matrix->rows] * width;
}

static inline void sum_strip(const struct sparse_product *op, size_t row, size_t first, size_t size)
{
    const struct sparse_matrix *matrix = &op->matrix;
    float sums[STRIP] = {0};
    for (int at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
        const float *from = op->table + (size_t)matrix->entries[at].column * op->width + first;
#pragma omp simd
        for (size_t j = 0; j < size; j++)
            sums[j] += matrix->entries[at].weight * from[j];
    }
    memcpy(op->output + row * op->width + first, sums, size * sizeof *sums);
}

VECTORISED static void sum_row(const struct sparse_product *op, size_t row)
{
    size_t first = 0, width = op->width;
    for (; first + STRIP <= width; first += STRIP)
        sum_strip(op, row, first, STRIP);
    if (first < width)
        sum_strip(op, row, first, width - first);
}

void cpu_sparse_product(struct device *device, const struct sparse_product *op)
{
    PARALLEL_FOR(device, floats_touched(&op->matrix, op->width))
    for (int row = 0; row < op->matrix.rows; row++)
        sum_row(op, row);
}

static inline void spread_strip(const struct sparse_product_backward *op, size_t first, size_t size)
{
    const struct sparse_matrix matrix = op->matrix;
    size_t width = op->width;
    float *d_table = op->d_table + first, from[STRIP];
    for (int row = 0; row < matrix.rows; row++) {
        memcpy(from, op->d_output + row * width + first, size * sizeof *from);
        for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; at++) {
            struct sparse_entry entry = matrix.entries[at];
#pragma omp simd
            for (size_t j = 0; j < size; j++)
                d_table[entry.column * width + j] += entry.weight * from[j];
        }
    }
}

VECTORISED static void spread(const struct sparse_product_backward *op, int first)
{
    if (first + STRIP <= op->width)
        spread_strip(op, first, STRIP);
    else
        spread_strip(op, first, op->width - first);
}

/* Each thread adds to its own strips of the table, in the matrix's order. */
void cpu_sparse_product_backward(struct device *device, const struct sparse_product_backward *op)
{
    PARALLEL_FOR(device, floats_touched(&op->matrix, op->width))
    for (int first = 0; first < op->width; first += STRIP)
        spread(op, first);
}

void cpu_sparse_mix(struct device *device, const struct sparse_mix *op)
{
    const struct sparse_matrix *matrix = &op->matrix;
    PARALLEL_FOR(device, floats_touched(matrix, 1))
    for (size_t i = 0; i < (size_t)matrix->rows / op->group; i++)
        for (size_t member = 0; member < (size_t)op->group; member++) {
            size_t row = i * op->group + member;
            float weight = op->weights ? op->weights[i * op->weights_stride + member] : 1;
            float *sums = op->output + i * op->width;
            for (int at = matrix->starts[row]; at < matrix->starts[row + 1]; at++)
                sums[matrix->entries[at].column] += weight * matrix->entries[at].weight;
        }
}

void cpu_sparse_mix_backward(struct device *device, const struct sparse_mix_backward *op)
{
    const struct sparse_matrix *matrix = &op->matrix;
    PARALLEL_FOR(device, floats_touched(matrix, 1))
    for (size_t row = 0; row < (size_t)matrix->rows; row++) {
        size_t i = row / op->group;
        const float *d_sums = op->d_output + i * op->width;
        float dot = 0;
        for (int at = matrix->starts[row]; at < matrix->starts[row + 1]; at++)
            dot += d_sums[matrix->entries[at].column] * matrix->entries[at].weight;
        op->d_weights[i * op->weights_stride + row % op->group] = dot;
    }
}
