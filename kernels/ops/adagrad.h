/* Adagrad as PyTorch defines it: sum += g^2; value -= rate * g / (sqrt(sum) + epsilon). */
#ifndef EROS_KERNELS_OPS_ADAGRAD_H
#define EROS_KERNELS_OPS_ADAGRAD_H

#include <stddef.h>
#include <stdint.h>

#define ADAGRAD_OPS(X) X(adagrad) X(sparse_adagrad)

#define ADAGRAD_EPSILON 1e-10f

/* The arrays are aligned to 16 bytes. */
struct adagrad {
    float *values, *sums;
    const float *gradients;
    size_t count;
    float rate;
};

/* Touches only the listed rows. A row listed twice gets the sum of its gradients, in one update. */
struct sparse_adagrad {
    float *values, *sums;
    const int32_t *rows;
    float *gradients; /* [count, width]; used as scratch */
    int32_t *claims;  /* one for each row of `values`; zero before and after */
    int count, width;
    float rate;
};

#endif
