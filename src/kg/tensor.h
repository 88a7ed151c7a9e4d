/*
 * A named array on a device. The name is its key in a safetensors file, and picks the random stream
 * that fills it.
 */
#ifndef EROS_KG_TENSOR_H
#define EROS_KG_TENSOR_H

#include "kernels/ops.h"
#include "lib/base/error.h"

/* An F32 array on a device: a matrix, or a vector if `columns` is 0. */
struct tensor {
    const char *name;
    float *data;
    size_t rows, columns;
};

static inline size_t tensor_count(const struct tensor *tensor)
{
    return tensor->rows * (tensor->columns ? tensor->columns : 1);
}

/* Zeroed. `name` is kept. */
struct tensor tensor_new(struct device *device, const char *name, size_t rows, size_t columns);

/* Normal values that depend only on the seed and the tensor's name, whatever the device. */
int tensor_randomise(struct device *device, const struct tensor *tensor, int seed, double deviation,
                     struct error *error);

#endif
