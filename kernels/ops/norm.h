/* Root-mean-square normalisation of rows, and of the heads within them. */
#ifndef EROS_KERNELS_OPS_NORM_H
#define EROS_KERNELS_OPS_NORM_H

#define NORM_OPS(X) X(rms_norm) X(rms_norm_backward) X(norm_heads) X(norm_heads_backward)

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

/* As rms_norm, for each head alone, and in place. */
struct norm_heads {
    float *values;      /* [rows, stride], of which the first `heads` heads change */
    const float *gains; /* [heads, head_size], frozen */
    float *before; /* [rows, heads * head_size]: gets the input. NULL without a backward pass */
    int rows, stride, heads, head_size;
    float epsilon;
};

struct norm_heads_backward {
    struct norm_heads forward; /* its values are not used */
    float *gradient;           /* laid out as the values: the output's, which becomes the input's */
};

#endif
