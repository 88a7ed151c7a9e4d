/*
 * Matrix products. Each thread takes a part of the result, and multiplies it in the way that suits
 * its shape: plain loops for a tiny one, OpenBLAS for a single row, and else tiles.h, or OpenBLAS
 * on a processor that has no tiles.
 */
#include <cblas.h>
#include <stdlib.h>

#include "kernels/cpu/tiles.h"

/* Cuts fall on a multiple of the rows in a tile, ours and OpenBLAS's. */
enum {
    CUT_MULTIPLE = 24,
    TINY_PRODUCTS = 2048,
    PARALLEL_PRODUCTS = 1 << 18
};

struct tile_kernels cpu_tiles;

__attribute__((constructor)) static void choose_tiles(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
#endif
    cpu_tiles.bf16 = tiles_avx512_bf16();
    /* Whoever names one of OpenBLAS's kernels gets it. */
    if (!getenv("OPENBLAS_CORETYPE"))
        cpu_tiles.fp32 = tiles_avx512() ? tiles_avx512() : tiles_avx2();
}

static bool is_empty(const struct matmul *p)
{
    return p->m == 0 || p->n == 0 || p->k == 0;
}

/* Packing would cost more than the product, as in the graph branch's attention to five tokens. */
static bool is_tiny(const struct matmul *p)
{
    return (double)p->m * p->n * p->k <= TINY_PRODUCTS && !(p->transpose_a && p->transpose_b);
}

VECTORISED static void multiply_by_dots(const struct matmul *p)
{
    for (size_t i = 0; i < (size_t)p->m; i++)
        for (size_t j = 0; j < (size_t)p->n; j++) {
            const float *a = p->a + i * p->a_stride, *b = p->b + j * p->b_stride;
            float sum = 0, *c = p->c + i * p->c_stride + j;
#pragma omp simd reduction(+ : sum)
            for (int k = 0; k < p->k; k++)
                sum += a[k] * b[k];
            *c = p->scale * sum + (p->accumulate ? *c : 0);
        }
}

VECTORISED static void multiply_by_rows(const struct matmul *p)
{
    for (size_t i = 0; i < (size_t)p->m; i++) {
        float *c = p->c + i * p->c_stride;
        if (!p->accumulate)
            memset(c, 0, p->n * sizeof *c);
        for (size_t k = 0; k < (size_t)p->k; k++) {
            const float *b = p->b + k * p->b_stride;
            float a = p->scale * *a_at(p, i, k);
#pragma omp simd
            for (int j = 0; j < p->n; j++)
                c[j] += a * b[j];
        }
    }
}

static void multiply_one_row(const struct matmul *p)
{
    int a_step = p->transpose_a ? p->a_stride : 1;
    float kept = p->accumulate ? 1 : 0;
    if (p->transpose_b)
        cblas_sgemv(CblasRowMajor, CblasNoTrans, p->n, p->k, p->scale, p->b, p->b_stride, p->a,
                    a_step, kept, p->c, 1);
    else
        cblas_sgemv(CblasRowMajor, CblasTrans, p->k, p->n, p->scale, p->b, p->b_stride, p->a,
                    a_step, kept, p->c, 1);
}

static void multiply_by_blas(const struct matmul *p)
{
    enum CBLAS_TRANSPOSE a_form = p->transpose_a ? CblasTrans : CblasNoTrans;
    enum CBLAS_TRANSPOSE b_form = p->transpose_b ? CblasTrans : CblasNoTrans;
    cblas_sgemm(CblasRowMajor, a_form, b_form, p->m, p->n, p->k, p->scale, p->a, p->a_stride, p->b,
                p->b_stride, p->accumulate ? 1 : 0, p->c, p->c_stride);
}

void cpu_matmul_here(const struct matmul *op)
{
    struct matmul p = matmul_complete(*op);
    if (is_empty(&p) || (is_tiny(&p) && !p.transpose_b))
        multiply_by_rows(&p);
    else if (is_tiny(&p))
        multiply_by_dots(&p);
    else if (p.m == 1) /* packing b would take longer than multiplying by it */
        multiply_one_row(&p);
    else if (cpu_tiles.fp32)
        cpu_tiles.fp32(&(struct tiled_product){.p = p});
    else
        multiply_by_blas(&p);
}

static int cut(int length, int part, int parts)
{
    int64_t tiles = ((int64_t)length * part / parts + CUT_MULTIPLE / 2) / CUT_MULTIPLE;
    return part == parts || tiles * CUT_MULTIPLE > length ? length : (int)tiles * CUT_MULTIPLE;
}

/* Cuts the longer side of the result, so that the operand that every part packs is the smaller. */
static void multiply_part(struct matmul p, int batch, int part, int parts, bool bf16)
{
    p.a += batch * p.a_step;
    p.b += batch * p.b_step;
    p.c += batch * p.c_step;
    if (p.m >= p.n) {
        size_t first = cut(p.m, part, parts);
        p.m = cut(p.m, part + 1, parts) - (int)first;
        p.a += p.transpose_a ? first : first * p.a_stride;
        p.c += first * p.c_stride;
    } else {
        size_t first = cut(p.n, part, parts);
        p.n = cut(p.n, part + 1, parts) - (int)first;
        p.b += p.transpose_b ? first * p.b_stride : first;
        p.c += first;
    }
    if (bf16 && !is_empty(&p))
        cpu_tiles.bf16(&(struct tiled_product){.p = p});
    else
        cpu_matmul_here(&p);
}

static void multiply(struct device *device, const struct matmul *op, bool bf16)
{
    struct matmul p = matmul_complete(*op);
    int threads = (double)p.m * p.n * p.k * p.batches < PARALLEL_PRODUCTS ? 1 : device->threads;
    int parts = p.batches >= 4 * threads ? 1 : threads;
#pragma omp parallel for schedule(static) num_threads(threads)
    for (int task = 0; task < p.batches * parts; task++)
        multiply_part(p, task / parts, task % parts, parts, bf16);
}

void cpu_matmul(struct device *device, const struct matmul *op)
{
    multiply(device, op, false);
}

void cpu_matmul_bf16(struct device *device, const struct matmul *op)
{
    multiply(device, op, true);
}
