/* The gated activation of a Llama feed-forward block. */
#ifndef EROS_KERNELS_OPS_SWIGLU_H
#define EROS_KERNELS_OPS_SWIGLU_H

#define SWIGLU_OPS(X) X(swiglu) X(swiglu_backward)

/* output = gate * sigmoid(gate) * up. `width` is a multiple of 4. */
struct swiglu {
    const float *input; /* [rows, 2 * width]: gate, then up */
    float *output;      /* [rows, width] */
    int rows, width;
};

struct swiglu_backward {
    float *input; /* replaced by its gradient */
    const float *d_output;
    int rows, width;
};

#endif
