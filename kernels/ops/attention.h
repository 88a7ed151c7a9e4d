/* Scaled dot-product attention over packed sequences. No matrix of scores is ever stored. */
#ifndef EROS_KERNELS_OPS_ATTENTION_H
#define EROS_KERNELS_OPS_ATTENTION_H

#include <stdbool.h>
#include <stdint.h>

#define ATTENTION_OPS(X) X(attention) X(attention_backward)

enum {
    ATTENTION_LARGEST_HEAD = 128
};

/* Rows of another sequence that count as the first of this one, so that they are computed once. */
struct attention_prefix {
    int32_t first, count;
};

struct attention {
    /* A row holds the heads side by side, and `stride` elements lead to the next row. */
    const float *queries, *keys, *values;
    float *output;   /* [rows, heads * head_size] */
    float *log_sums; /* [rows, heads]: the softmax's normalisers, for the backward pass */
    /* Sequence i is rows starts[i] to starts[i + 1] - 1, and has at most `longest`. */
    const int32_t *starts;
    int sequences, longest, stride;
    int heads, key_heads, head_size; /* runs of heads / key_heads share their keys and values */
    int window; /* if not 0, a row sees only rows that are fewer than this many before it */
    bool causal;
    /* Lets a card round the factors to BF16 for its tensor cores, which long sequences need for
     * speed. head_size and stride must then be multiples of 8. */
    bool allow_bf16;
    /* NULL, or one for each sequence. Its rows see their prefix as if it stood just before them,
     * and the window is counted in the same way. `longest` leaves the prefix out. */
    const struct attention_prefix *prefixes;
};

struct attention_backward {
    struct attention forward; /* as it ran, which must be without prefixes */
    const float *d_output;
    float *d_queries, *d_keys, *d_values; /* overwritten; laid out as the inputs are */
    float *scratch;                       /* [rows, heads] */
};

#endif
