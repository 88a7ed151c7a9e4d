#include <math.h>
#include <string.h>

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

VECTORISED static void normalise_heads(const struct norm_heads *op, size_t row)
{
    size_t size = op->head_size, width = op->heads * size;
    float *values = op->values + row * op->stride;
    const struct rms_norm head = {.width = op->head_size, .epsilon = op->epsilon};
    if (op->before)
        memcpy(op->before + row * width, values, width * sizeof *values);
    for (size_t at = 0; at < width; at += size) {
        float scale = inverse_rms(&head, values + at);
        for (size_t j = at; j < at + size; j++)
            values[j] *= op->gains[j] * scale;
    }
}

void cpu_norm_heads(struct device *device, const struct norm_heads *op)
{
    PARALLEL_FOR(device, (size_t)op->rows * op->heads * op->head_size)
    for (int row = 0; row < op->rows; row++)
        normalise_heads(op, row);
}

VECTORISED static void normalise_heads_back(const struct norm_heads_backward *back, size_t row)
{
    const struct norm_heads *op = &back->forward;
    size_t size = op->head_size, width = op->heads * size;
    const float *input = op->before + row * width;
    float *gradient = back->gradient + row * op->stride;
    const struct rms_norm head = {.width = op->head_size, .epsilon = op->epsilon};
    for (size_t at = 0; at < width; at += size) {
        float scale = inverse_rms(&head, input + at), dot = 0;
#pragma omp simd reduction(+ : dot)
        for (size_t j = at; j < at + size; j++)
            dot += gradient[j] * op->gains[j] * input[j];
        float along = dot * scale * scale / (float)size;
        for (size_t j = at; j < at + size; j++)
            gradient[j] = scale * (gradient[j] * op->gains[j] - along * input[j]);
    }
}

void cpu_norm_heads_backward(struct device *device, const struct norm_heads_backward *back)
{
    const struct norm_heads *op = &back->forward;
    PARALLEL_FOR(device, (size_t)op->rows * op->heads * op->head_size)
    for (int row = 0; row < op->rows; row++)
        normalise_heads_back(back, row);
}
