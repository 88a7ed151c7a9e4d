/*
 * Cross-entropy of each query's dot products with every row of a table, and both gradients. That is
 * three matrix products around a softmax. They are one operation so that a card may keep the
 * scores, which are most of the memory traffic, in a form that only it knows.
 */
#ifndef EROS_KERNELS_OPS_CONTRAST_H
#define EROS_KERNELS_OPS_CONTRAST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CONTRAST_OPS(X) X(contrast)

struct contrast {
    const float *queries, *table; /* [count, width] and [table_rows, width] */
    const int32_t *targets;       /* the right row for each query */
    float *losses;                /* each query's is added */
    float *d_queries, *d_table;   /* overwritten by `scale` times the gradients */
    int count, table_rows, width;
    int at_once; /* how many queries have their scores in memory together */
    float scale;
    /* Rounds the factors and the scores' gradient to BF16, and a card rounds the scores too. Sums
     * stay FP32. Set it only if device_has_bf16(). */
    bool bf16;
    void *scratch;
};

/* Tensor cores want every row of BF16 numbers to start at a multiple of 16 bytes. */
static inline size_t contrast_padded(int length)
{
    return ((size_t)length + 7) / 8 * 8;
}

static inline size_t contrast_scratch_bytes(const struct contrast *op)
{
    if (!op->bf16)
        return sizeof(float) * op->at_once * op->table_rows;
    size_t rows = contrast_padded(op->table_rows), width = contrast_padded(op->width);
    return 2 * ((rows + op->count) * width + rows * op->at_once);
}

#endif
