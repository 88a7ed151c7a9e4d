#include "kernels/cpu/backend.h"

static inline float sigmoid(float x)
{
    return 1 / (1 + vector_exp(x < -80 ? 80 : -x));
}

VECTORISED static void gate_row(const float *restrict input, float *restrict output, int width)
{
    for (int j = 0; j < width; j++)
        output[j] = input[j] * sigmoid(input[j]) * input[width + j];
}

void cpu_swiglu(struct device *device, const struct swiglu *op)
{
    size_t width = op->width;
    PARALLEL_FOR(device, op->rows * width)
    for (int i = 0; i < op->rows; i++)
        gate_row(op->input + 2 * width * i, op->output + width * i, op->width);
}

VECTORISED static void ungate_row(float *input, const float *d_output, int width)
{
#pragma omp simd
    for (int j = 0; j < width; j++) {
        float gate = input[j], open = sigmoid(gate);
        input[j] = d_output[j] * input[width + j] * open * (1 + gate * (1 - open));
        input[width + j] = d_output[j] * gate * open;
    }
}

void cpu_swiglu_backward(struct device *device, const struct swiglu_backward *op)
{
    size_t width = op->width;
    PARALLEL_FOR(device, op->rows * width)
    for (int i = 0; i < op->rows; i++)
        ungate_row(op->input + 2 * width * i, op->d_output + width * i, op->width);
}
