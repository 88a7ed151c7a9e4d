/*
 * A frozen product on FP8 tensor cores. E4M3 has four significant bits and little range, so each
 * row of either factor is first scaled by a power of two of its own. One token's outlier then costs
 * no other token its precision, and an answer does not depend on what shares its pass.
 *
 * cuBLASLt applies no such scales on the RTX 50 series. So it writes the bare product in BF16, and
 * a last kernel scales that. It also wants both factors stored along the sum, so going backwards
 * the matrix is transposed as it is rounded. Its rows' scales then lie along the sum too, and are
 * folded into the input.
 */
#include "kernels/cuda/frozen.cuh"

namespace
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890

__device__ uint32_t pack_e4m3(float low, float high)
{
    uint16_t pair;
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
    return pair;
}

#else /* the same for code that the driver compiles from older PTX, and for the emulator */

__device__ uint32_t round_to_e4m3(float value)
{
    if (isnan(value))
        return 0x7f;
    uint32_t sign = __float_as_uint(value) >> 24 & 0x80;
    float size = fminf(fabsf(value), 448);
    if (size < 0x1p-6f)
        return sign | static_cast<uint32_t>(rintf(size * 0x1p9f));
    uint32_t bits = __float_as_uint(size * 0x1p-120f); /* which gives the exponent E4M3's bias */
    return sign | (bits + 0x7ffffu + (bits >> 20 & 1)) >> 20;
}

__device__ uint32_t pack_e4m3(float low, float high)
{
    return round_to_e4m3(low) | round_to_e4m3(high) << 8;
}

#endif

__device__ uint32_t pack_e4m3(float a, float b, float c, float d)
{
    return pack_e4m3(a, b) | pack_e4m3(c, d) << 16;
}

__device__ uint2 pack_e4m3(const eight &v, float factor)
{
    return {pack_e4m3(factor * v.at[0], factor * v.at[1], factor * v.at[2], factor * v.at[3]),
            pack_e4m3(factor * v.at[4], factor * v.at[5], factor * v.at[6], factor * v.at[7])};
}

/* The power of two that a row is divided by. It brings the largest value to between 128 and 256. */
__device__ float scale_for(float largest)
{
    return __uint_as_float(__float_as_uint(fmaxf(largest, 0x1p-100f)) & 0x7f800000u) / 128;
}

__device__ float largest_of(const eight &values, float largest)
{
    for (float value : values.at)
        largest = fmaxf(largest, fabsf(value));
    return largest;
}

/* One warp a row. For NF4, the blocks' scales are their largest values. */
__global__ void matrix_scales_kernel(frozen matrix, float *scales)
{
    size_t row = thread_index() / WARP, first = row * matrix.columns, end = first + matrix.columns;
    if (row >= static_cast<size_t>(matrix.rows))
        return;
    float largest = 0;
    if (matrix.format == FROZEN_NF4)
        for (size_t i = first / NF4_BLOCK + lane_index(); i * NF4_BLOCK < end; i += WARP)
            largest = fmaxf(largest, matrix.scales[i]);
    else
        for (size_t i = first / 8 + lane_index(); i < end / 8; i += WARP)
            largest = largest_of(load_eight(matrix, i), largest);
    largest = warp_max(largest);
    if (lane_index() == 0)
        scales[row] = scale_for(largest);
}

/* A thread takes the same eight columns of TALL rows, and has all of its loads in flight at once.
 */
constexpr int TALL = 8;

struct tile {
    eight rows[TALL];

    __device__ tile(const frozen &matrix, const float *scales, const float *levels, size_t row,
                    size_t column_eight)
    {
        size_t width = matrix.columns / 8, first = row * width + column_eight;
        if (matrix.format == FROZEN_NF4) {
            const uint32_t *codes = static_cast<const uint32_t *>(matrix.values);
#pragma unroll
            for (int i = 0; i < TALL; i++) {
                size_t index = first + i * width;
                rows[i] = expand_nf4(
                    codes[index],
                    matrix.scales[index / (NF4_BLOCK / 8)] * inverse_of(scales[row + i]), levels);
            }
            return;
        }
#pragma unroll
        for (int i = 0; i < TALL; i++) {
            rows[i] = load_eight(matrix, first + i * width);
            for (float &value : rows[i].at)
                value *= inverse_of(scales[row + i]);
        }
    }

    /* Of a power of two, exactly. */
    static __device__ float inverse_of(float scale)
    {
        return __uint_as_float(0x7f000000u - __float_as_uint(scale));
    }
};

/* The grid's x goes along the rows, and its y down the columns. */
__global__ void round_matrix_kernel(frozen matrix, const float *scales, uint2 *to)
{
    const float *levels = shared_levels();
    size_t width = matrix.columns / 8, column = thread_index(), row = size_t{blockIdx.y} * TALL;
    if (column >= width)
        return;
    tile values(matrix, scales, levels, row, column);
#pragma unroll
    for (int i = 0; i < TALL; i++)
        to[(row + i) * width + column] = pack_e4m3(values.rows[i], 1);
}

/* A block takes a square of 128, laid out so that a warp reads and writes whole 32-byte sectors. */
constexpr int SQUARE = 128;

__global__ void transpose_matrix_kernel(frozen matrix, const float *scales, uint2 *to)
{
    const float *levels = shared_levels();
    unsigned warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    size_t column = blockIdx.x * (SQUARE / 8) + warp % 2 * 8 + lane / 4;
    size_t row = size_t{blockIdx.y * (SQUARE / TALL) + warp / 2 * 4 + lane % 4} * TALL;
    if (8 * column >= static_cast<size_t>(matrix.columns) ||
        row >= static_cast<size_t>(matrix.rows))
        return;
    tile values(matrix, scales, levels, row, column);
#pragma unroll
    for (int j = 0; j < 8; j++) {
        eight down;
#pragma unroll
        for (int i = 0; i < TALL; i++)
            down.at[i] = values.rows[i].at[j];
        to[((8 * column + j) * matrix.rows + row) / 8] = pack_e4m3(down, 1);
    }
}

/* One block a row, which is read twice. Its columns are first multiplied by `weights`, if given. */
__global__ void round_input_kernel(const eight *input, const eight *weights, unsigned width,
                                   uint2 *to, float *scales)
{
    size_t first = size_t{blockIdx.x} * width;
    auto load = [&](unsigned column) {
        eight values = input[first + column];
        if (weights) {
            eight factors = weights[column];
            for (int i = 0; i < 8; i++)
                values.at[i] *= factors.at[i];
        }
        return values;
    };
    float largest = 0;
    for (unsigned column = threadIdx.x; column < width; column += blockDim.x)
        largest = largest_of(load(column), largest);
    float scale = scale_for(block_max(largest));
    for (unsigned column = threadIdx.x; column < width; column += blockDim.x)
        to[first + column] = pack_e4m3(load(column), tile::inverse_of(scale));
    if (threadIdx.x == 0)
        scales[blockIdx.x] = scale;
}

/* The grid's x is the row. `column_scales` may be NULL. */
__global__ void scale_kernel(const uint4 *product, const float *row_scales,
                             const eight *column_scales, unsigned width, bool accumulate,
                             eight *output)
{
    unsigned column = blockIdx.y * blockDim.x + threadIdx.x;
    if (column >= width)
        return;
    size_t index = size_t{blockIdx.x} * width + column;
    eight values = unpack_bf16(product[index]), sums = accumulate ? output[index] : eight{};
    if (column_scales) {
        eight factors = column_scales[column];
        for (int i = 0; i < 8; i++)
            values.at[i] *= factors.at[i];
    }
    for (int i = 0; i < 8; i++)
        sums.at[i] += row_scales[blockIdx.x] * values.at[i];
    output[index] = sums;
}

/* The parts of the scratch. Both factors are stored along the sum, which has `inner` terms. */
struct operands {
    unsigned count, inner, outer;
    uint2 *matrix, *input;
    uint4 *product;
    float *matrix_scales, *input_scales;

    explicit operands(const frozen_product &op)
        : count(op.count), inner(op.backward ? op.matrix.rows : op.matrix.columns),
          outer(op.backward ? op.matrix.columns : op.matrix.rows),
          matrix(static_cast<uint2 *>(op.scratch)), input(matrix + eights_of(op.matrix)),
          product(reinterpret_cast<uint4 *>(input + size_t{count} * inner / 8)),
          matrix_scales(reinterpret_cast<float *>(product + size_t{count} * outer / 8)),
          input_scales(matrix_scales + op.matrix.rows)
    {
    }
};

/* cuBLASLt is column-major, so it sees each array transposed: product = transpose(matrix) * input.
 */
void multiply(struct device *device, const operands &in)
{
    const cuda_state *cuda = cuda_of(device);
    const cublas_api &api = cuda->cublas;
    const cublasOperation_t transposed = CUBLAS_OP_T;
    const float one = 1, zero = 0;
    cublasLtMatmulDesc_t description = nullptr;
    cublasLtMatrixLayout_t layouts[3] = {};
    auto &[matrix, input, product] = layouts;
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    auto ok = [&](cublasStatus_t result) { return (status = result) == CUBLAS_STATUS_SUCCESS; };
    if (ok(api.create_product(&description, CUBLAS_COMPUTE_32F, CUDA_R_32F)) &&
        ok(api.set_product(description, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                           sizeof transposed)) &&
        ok(api.create_layout(&matrix, CUDA_R_8F_E4M3, in.inner, in.outer, in.inner)) &&
        ok(api.create_layout(&input, CUDA_R_8F_E4M3, in.inner, in.count, in.inner)) &&
        ok(api.create_layout(&product, CUDA_R_16BF, in.outer, in.count, in.outer)))
        status =
            api.multiply(reinterpret_cast<cublasLtHandle_t>(cuda->blas), description, &one,
                         in.matrix, matrix, in.input, input, &zero, in.product, product, in.product,
                         product, nullptr, cuda->workspace, CUBLAS_WORKSPACE_BYTES, cuda->stream);
    if (status != CUBLAS_STATUS_SUCCESS)
        device_fail(device, "cuBLASLt failed on an FP8 product of %u by %u by %u: %s", in.count,
                    in.inner, in.outer, api.status_text(status));
    for (cublasLtMatrixLayout_t layout : layouts)
        if (layout)
            api.destroy_layout(layout);
    if (description)
        api.destroy_product(description);
}

unsigned threads_for(unsigned items)
{
    return min(blocks_for(items, WARP) * WARP, unsigned{BLOCK});
}
} // namespace

void fp8_frozen_product(struct device *device, const frozen_product &op)
{
    if (op.count == 0)
        return;
    operands in(op);
    unsigned rows = op.matrix.rows, columns = op.matrix.columns;
    launch(device, matrix_scales_kernel, warp_each(rows), op.matrix, in.matrix_scales);
    if (op.backward) {
        launch(device, transpose_matrix_kernel,
               {{blocks_for(columns, SQUARE), blocks_for(rows, SQUARE)}}, op.matrix,
               in.matrix_scales, in.matrix);
    } else {
        unsigned threads = threads_for(columns / 8);
        launch(device, round_matrix_kernel,
               {{blocks_for(columns / 8, threads), rows / TALL}, threads}, op.matrix,
               in.matrix_scales, in.matrix);
    }
    const eight *matrix_scales = reinterpret_cast<const eight *>(in.matrix_scales);
    launch(device, round_input_kernel, {in.count, threads_for(in.inner / 8)},
           reinterpret_cast<const eight *>(op.input), op.backward ? matrix_scales : nullptr,
           in.inner / 8, in.input, in.input_scales);
    multiply(device, in);
    unsigned threads = threads_for(in.outer / 8);
    launch(device, scale_kernel, {{in.count, blocks_for(in.outer / 8, threads)}, threads},
           in.product, in.input_scales, op.backward ? nullptr : matrix_scales, in.outer / 8,
           op.accumulate, reinterpret_cast<eight *>(op.output));
}
