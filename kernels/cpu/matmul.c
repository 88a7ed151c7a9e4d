#include <cblas.h>

#include "kernels/cpu/backend.h"

/* Cuts fall on a multiple of the tile sizes of OpenBLAS's kernels. */
enum {
    CUT_MULTIPLE = 24,
    PARALLEL_PRODUCTS = 1 << 18
};

void cpu_matmul_here(const struct matmul *op)
{
    struct matmul p = matmul_complete(*op);
    /* sgemm would spend longer on packing b than on multiplying one row by it. */
    if (p.m == 1 && p.n > 0 && p.k > 0)
        cblas_sgemv(CblasRowMajor, p.transpose_b ? CblasNoTrans : CblasTrans,
                    p.transpose_b ? p.n : p.k, p.transpose_b ? p.k : p.n, p.scale, p.b, p.b_stride,
                    p.a, p.transpose_a ? p.a_stride : 1, p.accumulate ? 1.0f : 0.0f, p.c, 1);
    else if (p.m > 0 && p.n > 0 && p.k > 0 && cpu_has_tiles())
        cpu_multiply_by_tiles(&p);
    else if (p.m > 0 && p.n > 0)
        cblas_sgemm(CblasRowMajor, p.transpose_a ? CblasTrans : CblasNoTrans,
                    p.transpose_b ? CblasTrans : CblasNoTrans, p.m, p.n, p.k, p.scale, p.a,
                    p.a_stride, p.b, p.b_stride, p.accumulate ? 1.0f : 0.0f, p.c, p.c_stride);
}

static int cut(int length, int part, int parts)
{
    int64_t tiles = ((int64_t)length * part / parts + CUT_MULTIPLE / 2) / CUT_MULTIPLE;
    return part == parts || tiles * CUT_MULTIPLE > length ? length : (int)tiles * CUT_MULTIPLE;
}

/* Cuts the longer side of the result, so that the operand that every part packs is the smaller. */
static void multiply_part(struct matmul p, int batch, int part, int parts)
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
    cpu_matmul_here(&p);
}

void cpu_matmul(struct device *device, const struct matmul *op)
{
    struct matmul p = matmul_complete(*op);
    int threads = (double)p.m * p.n * p.k * p.batches < PARALLEL_PRODUCTS ? 1 : device->threads;
    int parts = p.batches >= 4 * threads ? 1 : threads;
#pragma omp parallel for schedule(static) num_threads(threads)
    for (int task = 0; task < p.batches * parts; task++)
        multiply_part(p, task / parts, task % parts, parts);
}
