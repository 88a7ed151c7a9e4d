/*
 * The trained layers that the graph branch is made of. All their weights lie in one array of
 * parameters, so that one call of AdamW updates them. A layer is only an offset and its sizes, and
 * keeps no activations: the caller hands its input back for the backward pass.
 */
#ifndef EROS_KG_GRAPH_LAYERS_H
#define EROS_KG_GRAPH_LAYERS_H

#include "kg/parameters.h"

/* What layers run on. They hold offsets into its parameters. */
struct workbench {
    struct device *device;
    struct parameters parameters;
};

/* output = input * transpose(weight) */
struct linear {
    size_t weight;
    int inputs, outputs;
};

struct norm {
    size_t gain;
    int width;
};

/* A layer is named PREFIX.NAME. `scale` is the size of its first outputs, for inputs of size 1. */
struct linear linear_new(struct workbench *bench, const char *prefix, const char *name, int inputs,
                         int outputs, double scale);
struct norm norm_new(struct workbench *bench, const char *prefix, const char *name, int width);

enum result {
    OVERWRITE,
    ADD,
};

void linear_forward(const struct workbench *bench, struct linear layer, int rows,
                    const float *input, float *output, enum result result);
/* `d_input` may be `input`, which is read first. */
void linear_backward(const struct workbench *bench, struct linear layer, int rows,
                     const float *input, const float *d_output, float *d_input, enum result result);

void norm_forward(const struct workbench *bench, struct norm layer, int rows, const float *input,
                  float *output);
/* Adds to `d_input`. */
void norm_backward(const struct workbench *bench, struct norm layer, int rows, const float *input,
                   const float *d_output, float *d_input);

static inline float *workbench_floats(const struct workbench *bench, size_t rows, size_t columns)
{
    return device_alloc(bench->device, rows, columns * sizeof(float));
}

#endif
