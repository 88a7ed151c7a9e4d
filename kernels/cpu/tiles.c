/*
 * A matrix product for processors whose widest vectors are AVX2's. OpenBLAS copies both factors
 * and clears the result before it multiplies, which takes a tenth to a half of the time at our
 * shapes. This copies only b, reads a where it lies, and never clears c.
 */
#include <stdlib.h>

#include "kernels/cpu/backend.h"

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,fma")))
#define INLINED inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

enum {
    LANES = 8,
    /* The sums of a tile fill twelve of the sixteen registers. */
    TILE_ROWS = 6,
    TILE_COLUMNS = 2 * LANES,
    /* A block of b takes half of a 512 KiB cache. It is a row of panels, each one tile wide. */
    BLOCK_DEPTH = 256,
    BLOCK_FLOATS = 60 * 1024,
};

struct block {
    int column, columns, k, depth;
};

/* A tile's rows of a, from the block's first k on. */
struct strip {
    const float *values;
    size_t row_step, k_step;
};

AVX2 static inline void transpose(const float *from, size_t stride, float *to)
{
    UNROLLED
    for (size_t half = 0; half < LANES; half += 4) {
        __m256 rows[4];
        UNROLLED
        for (size_t i = 0; i < 4; i++)
            rows[i] = _mm256_loadu2_m128(from + (i + 4) * stride + half, from + i * stride + half);
        __m256 low[] = {_mm256_unpacklo_ps(rows[0], rows[1]), _mm256_unpacklo_ps(rows[2], rows[3])};
        __m256 top[] = {_mm256_unpackhi_ps(rows[0], rows[1]), _mm256_unpackhi_ps(rows[2], rows[3])};
        _mm256_store_ps(to + half * TILE_COLUMNS, _mm256_shuffle_ps(low[0], low[1], 0x44));
        _mm256_store_ps(to + (half + 1) * TILE_COLUMNS, _mm256_shuffle_ps(low[0], low[1], 0xee));
        _mm256_store_ps(to + (half + 2) * TILE_COLUMNS, _mm256_shuffle_ps(top[0], top[1], 0x44));
        _mm256_store_ps(to + (half + 3) * TILE_COLUMNS, _mm256_shuffle_ps(top[0], top[1], 0xee));
    }
}

static inline float *place_in(float *panels, struct block block, size_t k, size_t column)
{
    return panels + (column / TILE_COLUMNS * block.depth + k) * TILE_COLUMNS +
           column % TILE_COLUMNS;
}

AVX2 __attribute__((noinline)) static void pack(const struct matmul *p, struct block block,
                                                float *panels)
{
    size_t stride = p->b_stride, k_step = p->transpose_b ? 1 : stride;
    size_t column_step = p->transpose_b ? stride : 1;
    const float *b = p->b + block.k * k_step + block.column * column_step;
    int whole_columns = block.columns / LANES * LANES, whole_depth = block.depth;
    if (block.columns % TILE_COLUMNS)
        memset(place_in(panels, block, 0, block.columns - block.columns % TILE_COLUMNS), 0,
               sizeof(float) * block.depth * TILE_COLUMNS);
    if (p->transpose_b) {
        whole_depth -= block.depth % LANES;
        for (int j = 0; j < whole_columns; j += LANES)
            for (int k = 0; k < whole_depth; k += LANES)
                transpose(b + j * stride + k, stride, place_in(panels, block, k, j));
    } else {
        for (int k = 0; k < whole_depth; k++)
            for (int j = 0; j < whole_columns; j += LANES)
                _mm256_store_ps(place_in(panels, block, k, j), _mm256_loadu_ps(b + k * stride + j));
    }
    for (int k = 0; k < block.depth; k++)
        for (int j = k < whole_depth ? whole_columns : 0; j < block.columns; j++)
            *place_in(panels, block, k, j) = b[k * k_step + j * column_step];
}

AVX2 static INLINED void multiply_tile(struct strip strip, const float *panel, size_t depth,
                                       float scale, bool accumulate, float *c, size_t stride)
{
    __m256 left[TILE_ROWS], right[TILE_ROWS];
    UNROLLED
    for (size_t i = 0; i < TILE_ROWS; i++) {
        left[i] = right[i] = _mm256_setzero_ps();
        __builtin_prefetch(c + i * stride);
        __builtin_prefetch(c + i * stride + TILE_COLUMNS - 1);
    }
    const float *end = panel + depth * TILE_COLUMNS;
#pragma GCC unroll 4
    for (; panel < end; strip.values += strip.k_step, panel += TILE_COLUMNS) {
        __m256 b_left = _mm256_load_ps(panel), b_right = _mm256_load_ps(panel + LANES);
        UNROLLED
        for (size_t i = 0; i < TILE_ROWS; i++) {
            __m256 a = _mm256_set1_ps(strip.values[i * strip.row_step]);
            left[i] = _mm256_fmadd_ps(a, b_left, left[i]);
            right[i] = _mm256_fmadd_ps(a, b_right, right[i]);
        }
    }
    __m256 factor = _mm256_set1_ps(scale), zero = _mm256_setzero_ps();
    UNROLLED
    for (size_t i = 0; i < TILE_ROWS; i++, c += stride) {
        __m256 old_left = accumulate ? _mm256_loadu_ps(c) : zero;
        __m256 old_right = accumulate ? _mm256_loadu_ps(c + LANES) : zero;
        _mm256_storeu_ps(c, _mm256_fmadd_ps(factor, left[i], old_left));
        _mm256_storeu_ps(c + LANES, _mm256_fmadd_ps(factor, right[i], old_right));
    }
}

static inline const float *a_at(const struct matmul *p, size_t row, size_t k)
{
    return p->a + (p->transpose_a ? k * p->a_stride + row : row * p->a_stride + k);
}

/* For a strip that is cut short, or whose every k would take a cache line of its own. */
AVX2 static void copy_strip(const struct matmul *p, struct block block, int row, int rows,
                            float (*copy)[TILE_ROWS])
{
    if (rows == TILE_ROWS) {
        for (int k = 0; k < block.depth; k++)
            memcpy(copy[k], a_at(p, row, block.k + k), sizeof *copy);
        return;
    }
    memset(copy, 0, block.depth * sizeof *copy);
    for (int i = 0; i < rows; i++)
        for (int k = 0; k < block.depth; k++)
            copy[k][i] = *a_at(p, row + i, block.k + k);
}

/* Starts loading part of a strip: `count` of its k, from `first` on. */
static inline void prefetch_strip(const struct matmul *p, int row, int first, int count)
{
    if (row + TILE_ROWS > p->m)
        return;
    if (p->transpose_a)
        for (int k = first; k < first + count; k++)
            __builtin_prefetch(a_at(p, row + TILE_ROWS - 1, k), 0, 2);
    else
        for (int k = first; k < first + count; k += FLOATS_PER_LINE)
            for (int i = 0; i < TILE_ROWS; i++)
                __builtin_prefetch(a_at(p, row + i, k), 0, 2);
}

AVX2 static INLINED void multiply_strip(const struct matmul *p, struct block block,
                                        const float *panels, struct strip strip, int row)
{
    bool accumulate = p->accumulate || block.k > 0;
    size_t stride = p->c_stride;
    int rows = MIN(TILE_ROWS, p->m - row);
    int share =
        roundup(howmany(block.depth, howmany(block.columns, TILE_COLUMNS)), FLOATS_PER_LINE);
    for (int column = 0, k = 0; column < block.columns; column += TILE_COLUMNS, k += share) {
        prefetch_strip(p, row + TILE_ROWS, block.k + k, MIN(share, block.depth - k));
        const float *panel = panels + (size_t)column * block.depth;
        float *c = p->c + row * stride + block.column + column, edge[TILE_ROWS][TILE_COLUMNS];
        int columns = MIN(TILE_COLUMNS, block.columns - column);
        if (rows == TILE_ROWS && columns == TILE_COLUMNS) {
            multiply_tile(strip, panel, block.depth, p->scale, accumulate, c, stride);
            continue;
        }
        multiply_tile(strip, panel, block.depth, p->scale, false, edge[0], TILE_COLUMNS);
        for (int i = 0; i < rows; i++, c += stride)
            for (int j = 0; j < columns; j++)
                c[j] = accumulate ? c[j] + edge[i][j] : edge[i][j];
    }
}

AVX2 static void multiply_by_block(const struct matmul *p, struct block block)
{
    _Alignas(64) float panels[BLOCK_FLOATS], copy[BLOCK_DEPTH][TILE_ROWS];
    pack(p, block, panels);
    for (int row = 0; row < p->m; row += TILE_ROWS) {
        int rows = MIN(TILE_ROWS, p->m - row);
        if (rows == TILE_ROWS && !p->transpose_a) {
            multiply_strip(p, block, panels, (struct strip){a_at(p, row, block.k), p->a_stride, 1},
                           row);
        } else {
            copy_strip(p, block, row, rows, copy);
            multiply_strip(p, block, panels, (struct strip){copy[0], 1, TILE_ROWS}, row);
        }
    }
}

static bool suits_processor;

/* Whoever names one of OpenBLAS's kernels gets it. */
__attribute__((constructor)) static void look_at_processor(void)
{
    __builtin_cpu_init();
    suits_processor = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      !__builtin_cpu_supports("avx512f") && !getenv("OPENBLAS_CORETYPE");
}

bool cpu_has_tiles(void)
{
    return suits_processor;
}

void cpu_multiply_by_tiles(const struct matmul *p)
{
    int depth = equal_pieces(p->k, BLOCK_DEPTH, LANES);
    int columns = equal_pieces(p->n, BLOCK_FLOATS / depth, TILE_COLUMNS);
    for (int column = 0; column < p->n; column += columns)
        for (int k = 0; k < p->k; k += depth) {
            struct block block = {column, MIN(columns, p->n - column), k, MIN(depth, p->k - k)};
            multiply_by_block(p, block);
        }
}

#else

bool cpu_has_tiles(void)
{
    return false;
}

void cpu_multiply_by_tiles(const struct matmul *p)
{
    (void)p;
    abort();
}

#endif
