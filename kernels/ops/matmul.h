#ifndef EROS_KERNELS_OPS_MATMUL_H
#define EROS_KERNELS_OPS_MATMUL_H

#include <stdbool.h>
#include <stddef.h>

#define MATMUL_OPS(X) X(matmul)

/* c[m, n] = scale * a[m, k] * b[k, n], all row-major. Optional fields may be left zero. */
struct matmul {
    const float *a, *b;
    float *c;
    int m, n, k;
    bool transpose_a; /* a is stored as [k, m] */
    bool transpose_b; /* b is stored as [n, k] */
    bool accumulate;  /* add to c */
    float scale;      /* 0 means 1 */
    /* Elements from one stored row to the next. 0 means packed. */
    int a_stride, b_stride, c_stride;
    /* Several products in one call, and the elements from one matrix to the next. */
    int batches;
    size_t a_step, b_step, c_step;
};

/* Fills in the optional fields. */
static inline struct matmul matmul_complete(struct matmul product)
{
    if (product.scale == 0)
        product.scale = 1;
    if (product.a_stride == 0)
        product.a_stride = product.transpose_a ? product.m : product.k;
    if (product.b_stride == 0)
        product.b_stride = product.transpose_b ? product.k : product.n;
    if (product.c_stride == 0)
        product.c_stride = product.n;
    if (product.batches == 0)
        product.batches = 1;
    return product;
}

#endif
