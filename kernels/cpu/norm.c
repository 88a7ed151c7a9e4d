#include <math.h>

#include "kernels/cpu/backend.h"

static inline float inverse_rms(const struct rms_norm *op, const float *input)
{
    float squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int j = 0; j < op->width; j++)
        squares += input[j] * input[j];
    return 1 / sqrtf(squares / (float)op->width + op->epsilon);
}

VECTORISED static void normalise(const struct rms_norm *op, size_t at)
{
    float scale = inverse_rms(op, op->input + at);
    for (int j = 0; j < op->width; j++)
        op->output[at + j] = op->gain[j] * op->input[at + j] * scale;
}

void cpu_rms_norm(struct device *device, const struct rms_norm *op)
{
    PARALLEL_FOR(device, (size_t)op->rows * op->width)
    for (int i = 0; i < op->rows; i++)
        normalise(op, (size_t)i * op->width);
}

VECTORISED static void add_d_input(const struct rms_norm_backward *back, size_t at)
{
    const struct rms_norm *op = &back->forward;
    const float *input = op->input + at, *d_output = back->d_output + at;
    float scale = inverse_rms(op, input), dot = 0;
#pragma omp simd reduction(+ : dot)
    for (int j = 0; j < op->width; j++)
        dot += d_output[j] * op->gain[j] * input[j];
    float along = dot * scale * scale / (float)op->width;
    for (int j = 0; j < op->width; j++)
        back->d_input[at + j] += scale * (d_output[j] * op->gain[j] - along * input[j]);
}

VECTORISED static void add_d_gain(const struct rms_norm_backward *back)
{
    const struct rms_norm *op = &back->forward;
    for (size_t at = 0; at < (size_t)op->rows * op->width; at += op->width) {
        float scale = inverse_rms(op, op->input + at);
        for (int j = 0; j < op->width; j++)
            back->d_gain[j] += back->d_output[at + j] * op->input[at + j] * scale;
    }
}

void cpu_rms_norm_backward(struct device *device, const struct rms_norm_backward *back)
{
    const struct rms_norm *op = &back->forward;
    PARALLEL_FOR(device, (size_t)op->rows * op->width)
    for (int i = 0; i < op->rows; i++)
        add_d_input(back, (size_t)i * op->width);
    if (back->d_gain)
        add_d_gain(back);
}
