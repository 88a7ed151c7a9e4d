/*
 * Defines multiply_by_tiles(), the product that tiles.h describes. The including file gives:
 *
 *   TARGET                      the attribute that allows its instructions
 *   LANES                       the floats in a vector
 *   TILE_ROWS, TILE_VECTORS     the sums that stay in registers
 *   BLOCK_DEPTH, BLOCK_FLOATS   the most rows of b in a block, and the most values
 *
 * To multiply in BF16 it also gives ADD_PAIR_PRODUCTS(sums, a, b). Each float of the panels and the
 * strips then holds two rounded numbers, those of an even k and of the next. It may give
 * ROUND_TO_PAIRS(first, second), which makes one such vector of two plain ones.
 */
#include <immintrin.h>

#include "kernels/cpu/tiles.h"

#define INLINED inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

#ifdef ADD_PAIR_PRODUCTS
#define IN_PAIRS true
#define ADD_PRODUCTS ADD_PAIR_PRODUCTS
#else
#define IN_PAIRS false
#define ADD_PRODUCTS(sums, a, b) ((sums) += (a) * (b))
#endif

typedef float vector __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

enum {
    TILE_COLUMNS = TILE_VECTORS * LANES,
    BLOCK_COLUMNS = 20 * TILE_COLUMNS,
    GROUP = 8, /* stored rows of b that are packed together */
};

/* In the panels a block is a row of them, each one tile wide. */
struct block {
    int column, columns, k, depth;
};

/* A tile's rows of a, from the block's first k on. */
struct strip {
    const float *values;
    size_t row_step, k_step;
};

static inline float *place_in(float *panels, struct block block, size_t k, size_t column)
{
    return panels + (column / TILE_COLUMNS * block.depth + k) * TILE_COLUMNS +
           column % TILE_COLUMNS;
}

/* Eight rows of eight values, into a panel. */
TARGET static inline void transpose(const float *from, size_t stride, float *to)
{
    UNROLLED
    for (size_t half = 0; half < GROUP; half += 4) {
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

/* Some of a block's stored rows, in FP32. `first` counts from the block's own first. */
struct group {
    const float *values;
    size_t stride;
    int first, count;
};

/* Each of the group's rows has `length` values. */
TARGET static inline void pack_as_columns(struct group group, int length, struct block block,
                                          float *panels)
{
    int k = 0;
    float *to = place_in(panels, block, 0, group.first);
    for (; group.count == GROUP && k + GROUP <= length; k += GROUP)
        transpose(group.values + k, group.stride, to + (size_t)k * TILE_COLUMNS);
    for (; k < length; k++)
        for (int i = 0; i < group.count; i++)
            to[k * TILE_COLUMNS + i] = group.values[i * group.stride + k];
}

TARGET static inline void pack_as_rows(struct group group, struct block block, float *panels)
{
    for (int j = 0; j < block.columns; j += LANES) {
        float *to = place_in(panels, block, group.first, j);
        const float *from = group.values + j;
        for (int i = 0; i < group.count; i++, from += group.stride, to += TILE_COLUMNS)
            if (j + LANES <= block.columns)
                *(vector *)to = *(const vector *)from;
            else
                memcpy(to, from, (block.columns - j) * sizeof *to);
    }
}

TARGET __attribute__((noinline)) static void pack(const struct tiled_product *product,
                                                  struct block block, float *panels)
{
    _Alignas(64) float expanded[GROUP][MAX((int)BLOCK_DEPTH, (int)BLOCK_COLUMNS)];
    bool transposed = product->p.transpose_b;
    size_t stride = product->p.b_stride;
    size_t first = transposed ? block.column * stride + block.k : block.k * stride + block.column;
    int rows = transposed ? block.columns : block.depth;
    int length = transposed ? block.depth : block.columns;
    for (int row = 0; row < rows; row += GROUP, first += GROUP * stride) {
        struct group group = {expanded[0], sizeof *expanded / sizeof(float), row,
                              MIN(GROUP, rows - row)};
        if (product->frozen) {
            for (int i = 0; i < group.count; i++)
                cpu_expand(product->frozen, product->first_frozen + first + i * stride, length,
                           expanded[i]);
        } else {
            group.values = product->p.b + first;
            group.stride = stride;
        }
        if (transposed)
            pack_as_columns(group, length, block, panels);
        else
            pack_as_rows(group, block, panels);
    }
}

/* In the upper half, to the nearest and ties to even. */
static inline uint32_t rounded_to_bf16(float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000;
}

static inline float pair_of(float even, float odd)
{
    return float_of(rounded_to_bf16(even) >> 16 | rounded_to_bf16(odd));
}

/* Joins rows 2k and 2k + 1 into row k. */
TARGET static INLINED void pair_rows(float *rows, size_t count, size_t stride, size_t width)
{
    for (size_t k = 0; k < count; k += 2) {
        float *to = rows + k / 2 * stride;
        const float *even = rows + k * stride;
        if (k + 1 < count) {
#pragma omp simd
            for (size_t j = 0; j < width; j++)
                to[j] = pair_of(even[j], even[stride + j]);
        } else {
            for (size_t j = 0; j < width; j++)
                to[j] = pair_of(even[j], 0);
        }
    }
}

/* Whether b lies in BF16 with its k side by side, so that its pairs only have to be moved. */
static inline bool is_stored_in_pairs(const struct tiled_product *product)
{
    return product->frozen && product->frozen->format == FROZEN_BF16 && product->p.transpose_b &&
           product->p.k % 2 == 0 && product->p.b_stride % 2 == 0 && product->first_frozen % 2 == 0;
}

TARGET static inline void pack_stored_pairs(const struct tiled_product *product, struct block block,
                                            float *panels)
{
    size_t stride = product->p.b_stride / 2;
    const float *pairs = product->frozen->values;
    pairs += (product->first_frozen + block.k) / 2 + block.column * stride;
    for (int row = 0; row < block.columns; row += GROUP) {
        struct group group = {pairs + row * stride, stride, row, MIN(GROUP, block.columns - row)};
        pack_as_columns(group, block.depth / 2, block, panels);
    }
}

TARGET static INLINED void fill_panels(const struct tiled_product *product, struct block block,
                                       float *panels)
{
    if (block.columns % LANES)
        for (int k = 0; k < block.depth; k++)
            *(vector *)place_in(panels, block, k, block.columns - block.columns % LANES) =
                (vector){0};
    if (IN_PAIRS && is_stored_in_pairs(product)) {
        pack_stored_pairs(product, block, panels);
        return;
    }
    pack(product, block, panels);
    for (int column = 0; IN_PAIRS && column < block.columns; column += TILE_COLUMNS)
        pair_rows(place_in(panels, block, 0, column), block.depth, TILE_COLUMNS,
                  MIN(TILE_COLUMNS, roundup(block.columns - column, LANES)));
}

/* Where a tile's sums go: c = scale * sums, or with `accumulate` that is added. */
struct result {
    float *c;
    size_t stride;
    float scale;
    bool accumulate;
};

/* `vectors` is a constant wherever this is inlined, so that the sums are registers. */
TARGET static INLINED void multiply_vectors(struct strip strip, const float *panel, size_t depth,
                                            struct result result, size_t vectors)
{
    vector sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED
    for (size_t i = 0; i < TILE_ROWS; i++) {
        UNROLLED
        for (size_t j = 0; j < vectors; j++) {
            sums[i][j] = (vector){0};
            if (j * LANES % FLOATS_PER_LINE == 0)
                __builtin_prefetch(result.c + i * result.stride + j * LANES);
        }
        __builtin_prefetch(result.c + i * result.stride + vectors * LANES - 1);
    }
    const float *end = panel + depth * TILE_COLUMNS;
#pragma GCC unroll 4
    for (; panel < end; strip.values += strip.k_step, panel += TILE_COLUMNS) {
        vector b[TILE_VECTORS];
        UNROLLED
        for (size_t j = 0; j < vectors; j++)
            b[j] = ((const vector *)panel)[j];
        UNROLLED
        for (size_t i = 0; i < TILE_ROWS; i++) {
            float a = strip.values[i * strip.row_step];
            UNROLLED
            for (size_t j = 0; j < vectors; j++)
                ADD_PRODUCTS(sums[i][j], a, b[j]);
        }
    }
    UNROLLED
    for (size_t i = 0; i < TILE_ROWS; i++) {
        vector *c = (vector *)(result.c + i * result.stride);
        UNROLLED
        for (size_t j = 0; j < vectors; j++)
            c[j] = result.scale * sums[i][j] + (result.accumulate ? c[j] : (vector){0});
    }
}

_Static_assert(TILE_VECTORS <= 3, "multiply_tile() names each width");

TARGET static INLINED void multiply_tile(struct strip strip, const float *panel, size_t depth,
                                         struct result result, int columns)
{
    if (columns <= LANES)
        multiply_vectors(strip, panel, depth, result, 1);
    else if (columns <= 2 * LANES || TILE_VECTORS == 2)
        multiply_vectors(strip, panel, depth, result, 2);
    else
        multiply_vectors(strip, panel, depth, result, TILE_VECTORS);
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

TARGET static INLINED void multiply_strip(const struct matmul *p, struct block block,
                                          const float *panels, struct strip strip, int row)
{
    bool accumulate = p->accumulate || block.k > 0;
    size_t stride = p->c_stride, depth = IN_PAIRS ? howmany(block.depth, 2) : block.depth;
    int rows = MIN(TILE_ROWS, p->m - row);
    int share =
        roundup(howmany(block.depth, howmany(block.columns, TILE_COLUMNS)), FLOATS_PER_LINE);
    for (int column = 0, k = 0; column < block.columns; column += TILE_COLUMNS, k += share) {
        prefetch_strip(p, row + TILE_ROWS, block.k + k, MIN(share, block.depth - k));
        float *c = p->c + row * stride + block.column + column, edge[TILE_ROWS][TILE_COLUMNS];
        int columns = MIN(TILE_COLUMNS, block.columns - column);
        bool is_whole = rows == TILE_ROWS && columns % LANES == 0;
        struct result result = {c, stride, p->scale, accumulate};
        if (!is_whole)
            result = (struct result){edge[0], TILE_COLUMNS, p->scale, false};
        multiply_tile(strip, panels + (size_t)column * block.depth, depth, result, columns);
        for (int i = 0; !is_whole && i < rows; i++, c += stride)
            for (int j = 0; j < columns; j++)
                c[j] = accumulate ? c[j] + edge[i][j] : edge[i][j];
    }
}

/* For a strip that is cut short, or whose every k would take a cache line of its own. */
TARGET static void copy_strip(const struct matmul *p, struct block block, int row, int rows,
                              float (*copy)[TILE_ROWS])
{
    if (rows == TILE_ROWS) {
        for (int k = 0; k < block.depth; k++)
            memcpy(copy[k], a_at(p, row, block.k + k), sizeof *copy);
    } else {
        memset(copy, 0, block.depth * sizeof *copy);
        for (int i = 0; i < rows; i++)
            for (int k = 0; k < block.depth; k++)
                copy[k][i] = *a_at(p, row + i, block.k + k);
    }
    if (IN_PAIRS)
        pair_rows((float *)copy, block.depth, TILE_ROWS, TILE_ROWS);
}

/* Joins the neighbours in each row of a whole strip. */
TARGET static inline struct strip pair_strip(struct strip strip, size_t depth, float *copy)
{
    for (size_t i = 0; i < TILE_ROWS; i++) {
        const float *from = strip.values + i * strip.row_step;
        float *to = copy + i * BLOCK_DEPTH;
        size_t k = 0;
#ifdef ROUND_TO_PAIRS
        for (const vector *plain = (const vector *)from; k + LANES <= depth / 2;
             k += LANES, plain += 2)
            *(vector *)(to + k) = ROUND_TO_PAIRS(plain[0], plain[1]);
#endif
        for (; k < depth / 2; k++)
            to[k] = pair_of(from[2 * k], from[2 * k + 1]);
        if (depth % 2)
            to[depth / 2] = pair_of(from[depth - 1], 0);
    }
    return (struct strip){copy, BLOCK_DEPTH, 1};
}

TARGET static void multiply_by_block(const struct tiled_product *product, struct block block)
{
    const struct matmul *p = &product->p;
    _Alignas(64) float panels[BLOCK_FLOATS], copy[BLOCK_DEPTH][TILE_ROWS];
    fill_panels(product, block, panels);
    for (int row = 0; row < p->m; row += TILE_ROWS) {
        int rows = MIN(TILE_ROWS, p->m - row);
        if (rows == TILE_ROWS && !p->transpose_a) {
            struct strip strip = {a_at(p, row, block.k), p->a_stride, 1};
            if (IN_PAIRS)
                strip = pair_strip(strip, block.depth, (float *)copy);
            multiply_strip(p, block, panels, strip, row);
        } else {
            copy_strip(p, block, row, rows, copy);
            multiply_strip(p, block, panels, (struct strip){(float *)copy, 1, TILE_ROWS}, row);
        }
    }
}

static void multiply_by_tiles(const struct tiled_product *product)
{
    const struct matmul *p = &product->p;
    int depth = equal_pieces(p->k, BLOCK_DEPTH, GROUP);
    int columns = equal_pieces(p->n, MIN(BLOCK_FLOATS / depth, BLOCK_COLUMNS), TILE_COLUMNS);
    for (int column = 0; column < p->n; column += columns)
        for (int k = 0; k < p->k; k += depth) {
            struct block block = {column, MIN(columns, p->n - column), k, MIN(depth, p->k - k)};
            multiply_by_block(product, block);
        }
}
