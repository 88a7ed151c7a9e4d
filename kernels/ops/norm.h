/* Root-mean-square normalisation of rows. */
#ifndef EROS_KERNELS_OPS_NORM_H
#define EROS_KERNELS_OPS_NORM_H

#define NORM_OPS(X) X(rms_norm) X(rms_norm_backward)

/* output[i] = gain * input[i] / sqrt(mean(input[i]^2) + epsilon) */
struct rms_norm {
    const float *input, *gain;
    float *output;
    int rows, width;
    float epsilon;
};

struct rms_norm_backward {
    struct rms_norm forward; /* its output is not used */
    const float *d_output;
    float *d_input; /* added to, as a residual stream needs */
    float *d_gain;  /* added to, or NULL for a frozen gain */
};

#endif
