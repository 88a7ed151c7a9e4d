/* Matrices that are never trained, and so stay in the form that takes least memory. */
#ifndef EROS_KERNELS_OPS_FROZEN_H
#define EROS_KERNELS_OPS_FROZEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FROZEN_OPS(X) X(frozen_rows) X(frozen_product) X(quantise)

enum frozen_format {
    FROZEN_F32,
    FROZEN_F16,
    FROZEN_BF16,
    /* QLoRA's NormalFloat: a block of values shares a scale, its largest magnitude, and each is
     * one of 16 levels. A byte holds two, the first in its low half. */
    FROZEN_NF4,
};

enum {
    NF4_BLOCK = 64
};

#define NF4_LEVELS                                                                                 \
    {                                                                                              \
        -1.0f, -0.69619280f, -0.52507305f, -0.39491749f, -0.28444138f, -0.18477343f, -0.09105004f, \
            0.0f, 0.07958030f, 0.16093020f, 0.24611230f, 0.33791524f, 0.44070983f, 0.56261700f,    \
            0.72295684f, 1.0f                                                                      \
    }

/* Row-major. `columns` is a multiple of 8, and so is `rows` except in frozen_rows. */
struct frozen {
    enum frozen_format format;
    int rows, columns;
    void *values;
    float *scales; /* NF4 only */
};

static inline size_t frozen_bytes(enum frozen_format format, size_t values)
{
    if (format == FROZEN_NF4)
        return values / 2;
    return values * (format == FROZEN_F32 ? 4 : 2);
}

/* batch[i] = table[rows[i]], from a table that is not NF4. */
struct frozen_rows {
    struct frozen table;
    const int32_t *rows;
    float *batch;
    int count;
};

/* output = input * transpose(matrix), as in a linear layer. A card rounds both factors to BF16,
 * and sums in FP32. */
struct frozen_product {
    struct frozen matrix;
    const float *input;
    float *output;
    int count;       /* rows of the input */
    bool backward;   /* output = input * matrix */
    bool accumulate; /* add to the output */
    void *scratch;
    /* Rounds both factors to FP8 instead, and the product to BF16. Set it only if device_has_fp8()
     * and frozen_suits_fp8(). */
    bool fp8;
    /* The CPU rounds as a card does. Set it only if device_has_bf16(). */
    bool bf16;
};

static inline bool frozen_suits_fp8(const struct frozen *matrix)
{
    return matrix->rows % 16 == 0 && matrix->columns % 16 == 0;
}

static inline size_t frozen_scratch_bytes(const struct frozen *matrix, size_t count, bool fp8)
{
    size_t rows = matrix->rows, columns = matrix->columns, longer = rows > columns ? rows : columns;
    if (fp8)
        return rows * columns + count * (rows + columns + longer) + sizeof(float) * (rows + count);
    return 2 * (rows * columns + count * longer);
}

/* Fills an NF4 matrix from one of the same shape in another format. */
struct quantise {
    struct frozen from, to;
};

#endif
