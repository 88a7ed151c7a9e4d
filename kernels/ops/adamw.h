/* AdamW as PyTorch defines it, with the gradient clipped by its norm. */
#ifndef EROS_KERNELS_OPS_ADAMW_H
#define EROS_KERNELS_OPS_ADAMW_H

#include <math.h>
#include <stddef.h>

#define ADAMW_OPS(X) X(adamw)

#define ADAMW_BETA1 0.9
#define ADAMW_BETA2 0.999
#define ADAMW_EPSILON 1e-8

enum {
    ADAMW_SCRATCH = 256
};

struct adamw {
    float *values, *gradients; /* the gradients are left zero */
    float *means, *variances;  /* zero before the first step */
    size_t count;
    int step; /* from 1 */
    float rate, decay;
    float largest_norm; /* 0 for no clipping */
    float *scratch;     /* ADAMW_SCRATCH floats, for clipping */
};

/* What the step's number contributes, so that a back end does the rest in FP32. */
struct adamw_factors {
    float keep, rate, variance_scale;
};

static inline struct adamw_factors adamw_factors_of(const struct adamw *op)
{
    struct adamw_factors factors = {1 - op->rate * op->decay,
                                    (float)(op->rate / (1 - pow(ADAMW_BETA1, op->step))),
                                    (float)(1 / (1 - pow(ADAMW_BETA2, op->step)))};
    return factors;
}

#endif
