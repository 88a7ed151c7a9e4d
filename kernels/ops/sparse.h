/* Weighted sums of a table's rows: look-ups, means over neighbours and bags of embeddings. */
#ifndef EROS_KERNELS_OPS_SPARSE_H
#define EROS_KERNELS_OPS_SPARSE_H

#include <stdint.h>

#define SPARSE_OPS(X)                                                                              \
    X(sparse_product) X(sparse_product_backward) X(sparse_mix) X(sparse_mix_backward)

struct sparse_entry {
    int32_t column;
    float weight;
};

/* Row i is entries[starts[i]] up to starts[i + 1]. It may be empty, or name a column twice. */
struct sparse_matrix {
    int32_t *starts;
    struct sparse_entry *entries;
    int rows;
};

/* output = matrix * table */
struct sparse_product {
    struct sparse_matrix matrix;
    const float *table;
    float *output;
    int width;
};

/* d_table += transpose(matrix) * d_output */
struct sparse_product_backward {
    struct sparse_matrix matrix;
    const float *d_output;
    float *d_table;
    int width;
};

/*
 * Row i of the output gains a weighted sum of the matrix's rows from i * group to
 * (i + 1) * group - 1. Here no row of the matrix may name a column twice.
 */
struct sparse_mix {
    struct sparse_matrix matrix;
    const float *weights; /* one for each row of the matrix, or NULL for ones */
    float *output;
    int group, width;
    int weights_stride; /* from one group's weights to the next's */
};

/* Overwrites the weights by their gradient. */
struct sparse_mix_backward {
    struct sparse_matrix matrix;
    const float *d_output;
    float *d_weights;
    int group, width, weights_stride;
};

#endif
