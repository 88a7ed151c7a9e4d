#include "kernels/cpu/backend.h"

static size_t start_of(const struct adamw *op, int part)
{
    return op->count * part / ADAMW_SCRATCH;
}

VECTORISED static float sum_squares(const float *values, size_t first, size_t end)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = first; i < end; i++)
        sum += values[i] * values[i];
    return sum;
}

static float clipping_scale(struct device *device, const struct adamw *op)
{
    PARALLEL_FOR(device, op->count)
    for (int part = 0; part < ADAMW_SCRATCH; part++)
        op->scratch[part] = sum_squares(op->gradients, start_of(op, part), start_of(op, part + 1));
    float squares = 0;
    for (int part = 0; part < ADAMW_SCRATCH; part++)
        squares += op->scratch[part];
    return fminf(1, op->largest_norm / (sqrtf(squares) + 1e-6f));
}

/* The moments of a value without gradients decay into subnormal numbers, which are slow. */
static inline float flushed(float moment)
{
    return fabsf(moment) < 1e-30f ? 0 : moment;
}

VECTORISED static void update(struct adamw op, struct adamw_factors factors, float scale,
                              size_t first, size_t end)
{
#pragma omp simd
    for (size_t i = first; i < end; i++) {
        float gradient = op.gradients[i] * scale;
        float mean = (float)ADAMW_BETA1 * op.means[i] + (float)(1 - ADAMW_BETA1) * gradient;
        float variance =
            (float)ADAMW_BETA2 * op.variances[i] + (float)(1 - ADAMW_BETA2) * gradient * gradient;
        float spread = sqrtf(variance * factors.variance_scale) + (float)ADAMW_EPSILON;
        op.values[i] = op.values[i] * factors.keep - factors.rate * mean / spread;
        op.means[i] = flushed(mean);
        op.variances[i] = flushed(variance);
        op.gradients[i] = 0;
    }
}

void cpu_adamw(struct device *device, const struct adamw *op)
{
    float scale = op->largest_norm > 0 ? clipping_scale(device, op) : 1;
    struct adamw_factors factors = adamw_factors_of(op);
    PARALLEL_FOR(device, op->count)
    for (int part = 0; part < ADAMW_SCRATCH; part++)
        update(*op, factors, scale, start_of(op, part), start_of(op, part + 1));
}
