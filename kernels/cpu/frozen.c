#include <math.h>
#include <stdatomic.h>

#include "kernels/cpu/tiles.h"

/* The columns of the output that a thread takes at a time: whole tiles. */
enum {
    PIECE_UNIT = 48,
    NARROWEST_PIECE = 2 * PIECE_UNIT,
    WIDEST_PIECE = 6 * PIECE_UNIT,
};

static const float levels[16] = NF4_LEVELS;

VECTORISED static void expand(const struct frozen *matrix, size_t first, size_t count,
                              float *restrict to)
{
    const void *from = (const char *)matrix->values + frozen_bytes(matrix->format, first);
    const uint16_t *halves = from;
    const uint8_t *bytes = from;
    switch (matrix->format) {
    case FROZEN_F32:
        memcpy(to, from, count * sizeof *to);
        break;
    case FROZEN_F16: /* the bits move into place, and a product corrects the exponent's bias */
        for (size_t i = 0; i < count; i++)
            to[i] = float_of((halves[i] & 0x8000u) << 16 | (halves[i] & 0x7fffu) << 13) * 0x1p112f;
        break;
    case FROZEN_BF16:
        for (size_t i = 0; i < count; i++)
            to[i] = float_of((uint32_t)halves[i] << 16);
        break;
    case FROZEN_NF4:
        for (size_t i = 0; i < count; i += 8) {
            float scale = matrix->scales[(first + i) / NF4_BLOCK];
            for (size_t j = i; j < i + 8; j += 2) {
                to[j] = scale * levels[bytes[j / 2] & 15];
                to[j + 1] = scale * levels[bytes[j / 2] >> 4];
            }
        }
    }
}

void cpu_expand(const struct frozen *matrix, size_t first, size_t count, float *to)
{
    expand(matrix, first, count, to);
}

void cpu_frozen_rows(struct device *device, const struct frozen_rows *op)
{
    size_t width = op->table.columns;
    PARALLEL_FOR(device, op->count * width)
    for (int i = 0; i < op->count; i++)
        expand(&op->table, op->rows[i] * width, width, op->batch + i * width);
}

/* OpenBLAS wants large factors. The scratch holds half of the matrix in FP32. */
static void multiply_by_halves(struct device *device, const struct frozen_product *op)
{
    int rows = op->matrix.rows, columns = op->matrix.columns, half = rows / 2;
    float *expanded = op->scratch;
    for (int first = 0; first < rows; first += half) {
        PARALLEL_FOR(device, (size_t)half * columns)
        for (size_t i = 0; i < (size_t)half; i++)
            expand(&op->matrix, (first + i) * columns, columns, expanded + i * columns);
        if (op->backward)
            cpu_matmul(device, &(struct matmul){op->input + first, expanded, op->output, op->count,
                                                columns, half, .a_stride = rows,
                                                .accumulate = op->accumulate || first > 0});
        else
            cpu_matmul(device, &(struct matmul){op->input, expanded, op->output + first, op->count,
                                                half, columns, .transpose_b = true,
                                                .c_stride = rows, .accumulate = op->accumulate});
    }
}

/* Computes `width` columns of the output, from `column` on. */
static void multiply_piece(const struct frozen_product *op, size_t column, int width)
{
    const struct frozen *matrix = &op->matrix;
    struct matmul p = {.a = op->input,
                       .c = op->output + column,
                       .m = op->count,
                       .n = width,
                       .k = op->backward ? matrix->rows : matrix->columns,
                       .transpose_b = !op->backward,
                       .accumulate = op->accumulate,
                       .b_stride = matrix->columns,
                       .c_stride = op->backward ? matrix->columns : matrix->rows};
    size_t first = op->backward ? column : column * matrix->columns;
    tile_kernel *multiply = op->bf16 ? cpu_tiles.bf16 : cpu_tiles.fp32;
    multiply(&(struct tiled_product){matmul_complete(p), matrix, first});
}

/* Pieces narrow towards the end, so that threads of unequal speed finish together. */
static void multiply_by_pieces(struct device *device, const struct frozen_product *op)
{
    int columns = op->backward ? op->matrix.columns : op->matrix.rows;
    _Atomic int next = 0;
#pragma omp parallel num_threads(device->threads)
    for (int column = next; column < columns;) {
        int left = columns - column, share = left / device->threads / PIECE_UNIT * PIECE_UNIT;
        int width = MIN(left, MAX(NARROWEST_PIECE, MIN(share, WIDEST_PIECE)));
        if (atomic_compare_exchange_weak(&next, &column, column + width)) {
            multiply_piece(op, column, width);
            column = next;
        }
    }
}

void cpu_frozen_product(struct device *device, const struct frozen_product *op)
{
    if (cpu_tiles.fp32 || op->bf16)
        multiply_by_pieces(device, op);
    else
        multiply_by_halves(device, op);
}

VECTORISED static void quantise_block(const struct quantise *op, size_t block)
{
    float values[NF4_BLOCK], scale = 0;
    expand(&op->from, block * NF4_BLOCK, NF4_BLOCK, values);
#pragma omp simd reduction(max : scale)
    for (int i = 0; i < NF4_BLOCK; i++)
        scale = fabsf(values[i]) > scale ? fabsf(values[i]) : scale;
    int codes[NF4_BLOCK] = {0};
    for (int level = 1; level < 16; level++)
        for (int i = 0; i < NF4_BLOCK; i++)
            codes[i] += values[i] > (levels[level - 1] + levels[level]) / 2 * scale;
    uint8_t *bytes = (uint8_t *)op->to.values + block * NF4_BLOCK / 2;
    for (int i = 0; i < NF4_BLOCK; i += 2)
        bytes[i / 2] = codes[i] | codes[i + 1] << 4;
    op->to.scales[block] = scale;
}

void cpu_quantise(struct device *device, const struct quantise *op)
{
    size_t count = (size_t)op->from.rows * op->from.columns;
    PARALLEL_FOR(device, count)
    for (size_t block = 0; block < count / NF4_BLOCK; block++)
        quantise_block(op, block);
}
