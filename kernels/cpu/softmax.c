#include <math.h>

#include "kernels/cpu/backend.h"

/* Independent running values, enough to hide the latency of the widest vectors. */
enum {
    LANES = 32
};

static inline float largest_of(const float *values, size_t count, float floor)
{
    float lanes[LANES];
    size_t j = 0;
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = floor;
    for (; j + LANES <= count; j += LANES)
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] = values[j + lane] > lanes[lane] ? values[j + lane] : lanes[lane];
    for (; j < count; j++)
        floor = values[j] > floor ? values[j] : floor;
    for (int lane = 0; lane < LANES; lane++)
        floor = lanes[lane] > floor ? lanes[lane] : floor;
    return floor;
}

/* Replaces each value by exp(value - shift), and returns their sum. */
static inline float exponentiate(float *values, size_t count, float shift)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t j = 0; j < count; j++) {
        values[j] = vector_exp(values[j] - shift);
        sum += values[j];
    }
    return sum;
}

static inline void scale_by(float *values, size_t count, float factor)
{
    for (size_t j = 0; j < count; j++)
        values[j] *= factor;
}

VECTORISED static void softmax_row(const struct softmax_loss *op, size_t i)
{
    float *scores = op->scores + i * op->columns;
    float target = scores[op->targets[i]], largest = largest_of(scores, op->columns, target);
    float sum = exponentiate(scores, op->columns, largest);
    scale_by(scores, op->columns, op->scale / sum);
    scores[op->targets[i]] -= op->scale;
    op->losses[i] += logf(sum) + (largest - target);
}

void cpu_softmax_loss(struct device *device, const struct softmax_loss *op)
{
    PARALLEL_FOR(device, (size_t)op->rows * op->columns)
    for (int i = 0; i < op->rows; i++)
        softmax_row(op, i);
}

VECTORISED static void soft_target_row(const struct soft_target_loss *op, size_t i)
{
    size_t columns = op->columns;
    float *scores = op->scores + i * columns;
    const float *targets = op->targets + i * columns;
    float largest = largest_of(scores, columns, scores[0]), weight = 0, shortfall = 0;
#pragma omp simd reduction(+ : weight, shortfall)
    for (size_t j = 0; j < columns; j++) {
        weight += targets[j];
        shortfall += targets[j] * (largest - scores[j]);
    }
    float sum = exponentiate(scores, columns, largest), factor = weight / sum;
    for (size_t j = 0; j < columns; j++)
        scores[j] = op->scale * (factor * scores[j] - targets[j]);
    op->losses[i] += weight * logf(sum) + shortfall;
}

void cpu_soft_target_loss(struct device *device, const struct soft_target_loss *op)
{
    PARALLEL_FOR(device, (size_t)op->rows * op->columns)
    for (int i = 0; i < op->rows; i++)
        soft_target_row(op, i);
}

VECTORISED static void sampled_row(const struct sampled_softmax_loss *op, size_t i)
{
    size_t width = op->width, columns = op->columns;
    int32_t answer = op->targets[i];
    const float *query = op->queries + i * width, *row = op->table + answer * width;
    float *scores = op->scores + i * columns;
    prefetch_row(op->table, width, op->targets, i, op->rows);
    float target = 0, offset = op->offset;
#pragma omp simd reduction(+ : target)
    for (size_t j = 0; j < width; j++)
        target += query[j] * row[j];
#pragma omp simd
    for (size_t j = 0; j < columns; j++)
        scores[j] += op->samples[j] == answer ? -INFINITY : offset;
    float largest = largest_of(scores, columns, target);
    float others = exponentiate(scores, columns, largest), sum = others + expf(target - largest);
    scale_by(scores, columns, op->scale / sum);
    op->d_targets[i] = -op->scale * others / sum;
    op->losses[i] += logf(sum) + (largest - target);
}

void cpu_sampled_softmax_loss(struct device *device, const struct sampled_softmax_loss *op)
{
    PARALLEL_FOR(device, (size_t)op->rows * (op->columns + op->width))
    for (int i = 0; i < op->rows; i++)
        sampled_row(op, i);
}
