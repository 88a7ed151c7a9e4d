/* Rotary position embedding, in place. */
#ifndef EROS_KERNELS_OPS_ROTARY_H
#define EROS_KERNELS_OPS_ROTARY_H

#include <stdbool.h>
#include <stdint.h>

#define ROTARY_OPS(X) X(rotate_heads)

/* Element j of a head turns with element j + head_size / 2. */
struct rotate_heads {
    float *values; /* [rows, stride], of which the first `heads` heads turn */
    const int32_t *positions;
    const float *turns; /* [position, head_size]: the cosines, then the sines */
    int rows, stride, heads, head_size;
    bool backwards; /* the inverse, which is also the backward pass */
};

#endif
