#include <math.h>

#include "kernels/cpu/backend.h"

VECTORISED static void multiply_row(const struct complex_product *op, size_t i)
{
    size_t rank = op->rank, width = 2 * rank;
    const float *left = op->left + op->left_rows[i] * width;
    const float *right = op->right + op->right_rows[i] * width;
    float *product = op->products + i * width;
    prefetch_row(op->left, width, op->left_rows, i, op->count);
    float sign = op->conjugate_right ? -1.0f : 1.0f;
#pragma omp simd
    for (size_t j = 0; j < rank; j++) {
        float a = left[j], b = left[rank + j], c = right[j], d = sign * right[rank + j];
        product[j] = a * c - b * d;
        product[rank + j] = a * d + b * c;
    }
}

void cpu_complex_product(struct device *device, const struct complex_product *op)
{
    PARALLEL_FOR(device, (size_t)op->count * op->rank * 2)
    for (int i = 0; i < op->count; i++)
        multiply_row(op, i);
}

VECTORISED static void backward_row(const struct complex_backward *op, size_t i)
{
    size_t rank = op->rank, width = 2 * rank;
    const float *s = op->entities + op->subjects[i] * width;
    const float *r = op->relations + op->relation_rows[i] * width;
    const float *o = op->entities + op->objects[i] * width;
    const float *d_query = op->d_queries + i * width;
    float *d_s = op->d_subjects + i * width, *d_r = op->d_relations + i * width;
    float *d_o = op->d_objects + i * width;
    prefetch_row(op->entities, width, op->subjects, i, op->count);
    prefetch_row(op->entities, width, op->objects, i, op->count);
    float pull = op->pulls ? op->pulls[i] : 0, weight = 3 * op->penalty * op->scale, cubes = 0;
#pragma omp simd reduction(+ : cubes)
    for (size_t re = 0; re < rank; re++) {
        size_t im = rank + re;
        float s_re = s[re], s_im = s[im], r_re = r[re], r_im = r[im], o_re = o[re], o_im = o[im];
        float g_re = d_query[re] + pull * o_re, g_im = d_query[im] + pull * o_im;
        float s_size = sqrtf(s_re * s_re + s_im * s_im), r_size = sqrtf(r_re * r_re + r_im * r_im);
        float o_size = sqrtf(o_re * o_re + o_im * o_im);
        cubes += s_size * s_size * s_size + r_size * r_size * r_size + o_size * o_size * o_size;
        d_s[re] = g_re * r_re + g_im * r_im + weight * s_size * s_re;
        d_s[im] = g_im * r_re - g_re * r_im + weight * s_size * s_im;
        d_r[re] = g_re * s_re + g_im * s_im + weight * r_size * r_re;
        d_r[im] = g_im * s_re - g_re * s_im + weight * r_size * r_im;
        d_o[re] = pull * (s_re * r_re - s_im * r_im) + weight * o_size * o_re;
        d_o[im] = pull * (s_re * r_im + s_im * r_re) + weight * o_size * o_im;
    }
    op->losses[i] += op->penalty * cubes;
}

void cpu_complex_backward(struct device *device, const struct complex_backward *op)
{
    PARALLEL_FOR(device, (size_t)op->count * op->rank * 6)
    for (int i = 0; i < op->count; i++)
        backward_row(op, i);
}
