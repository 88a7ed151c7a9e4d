/*
 * The CPU back end. An operation spreads rows over threads with PARALLEL_FOR, and does each row in
 * a VECTORISED function, so one binary uses the widest vectors of whatever processor runs it. No
 * sum is split between threads, so results are repeatable. Most of the time goes to matrix
 * products, which have code of their own in tiles.h.
 */
#ifndef EROS_KERNELS_CPU_BACKEND_H
#define EROS_KERNELS_CPU_BACKEND_H

#include <string.h>
#include <sys/param.h>

#include "kernels/backend.h"

/* Compiles a function once for each vector width. The loader picks the widest that works. */
#if defined(__x86_64__) && __GNUC__ >= 12
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

#define PRAGMA(text) _Pragma(#text)

/* Waking the other threads costs about as much as touching this many floats. */
enum {
    PARALLEL_FLOATS = 16384
};

/* Stands before a `for` that touches about `floats` values in all. */
#define PARALLEL_FOR(device, floats)                                                               \
    PRAGMA(omp parallel for schedule(static) num_threads((device)->threads)                        \
               if ((floats) > PARALLEL_FLOATS))

enum {
    FLOATS_PER_LINE = 16,
    ROWS_AHEAD = 4
};

/* Starts loading the row of a large table that a loop over `rows` will reach soon after `i`. */
static inline void prefetch_row(const float *table, size_t width, const int32_t *rows, size_t i,
                                size_t count)
{
    if (i + ROWS_AHEAD < count)
        for (size_t j = 0; j < width; j += FLOATS_PER_LINE)
            __builtin_prefetch(table + rows[i + ROWS_AHEAD] * width + j);
}

static inline float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* expf for x <= 88, within 3e-7 of it, in a form that vectorises. Gives 0 below -87. */
static inline float vector_exp(float x)
{
    const float rounder = 12582912.0f; /* adding 1.5 * 2^23 leaves the integer in the low bits */
    float shifted = x * 1.44269504f + rounder;
    float whole = shifted - rounder;
    float rest = x - whole * 0.693359375f + whole * 2.12194440e-4f;
    float series = 1.0f / 720;
    series = series * rest + 1.0f / 120;
    series = series * rest + 1.0f / 24;
    series = series * rest + 1.0f / 6;
    series = series * rest + 0.5f;
    series = series * rest + 1.0f;
    series = series * rest + 1.0f;
    union {
        float real;
        uint32_t bits;
    } power = {shifted};
    power.bits = (power.bits + 127) << 23;
    return x < -87.0f ? 0.0f : series * power.real;
}

/* The length, in whole units, of the fewest equal pieces that are at most `longest`. */
static inline int equal_pieces(int length, int longest, int unit)
{
    int units = howmany(length, unit);
    return howmany(units, howmany(units, longest / unit)) * unit;
}

/* One product on the calling thread, for use inside a parallel loop. `batches` is ignored. */
void cpu_matmul_here(const struct matmul *op);

/* As cpu_matmul(), with both factors rounded to BF16. Only if device_has_bf16(). */
void cpu_matmul_bf16(struct device *device, const struct matmul *op);

/* Some of a matrix's values, in FP32. `first` and `count` are multiples of 8. */
void cpu_expand(const struct frozen *matrix, size_t first, size_t count, float *to);

#endif
