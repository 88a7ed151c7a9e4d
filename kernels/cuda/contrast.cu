/* In BF16, a thread takes eight neighbouring values, which are 16 bytes. */
#include "kernels/cuda/bf16.cuh"

#include <float.h>

namespace
{
/* Rounds the table, its rows of padding and then the queries, into one array. Padding is zero. */
__global__ void round_kernel(contrast op, uint4 *to, unsigned row_eights, size_t padded_rows)
{
    size_t row = thread_index() / row_eights;
    int first = static_cast<int>(thread_index() % row_eights * 8);
    if (row >= padded_rows + op.count)
        return;
    bool is_query = row >= padded_rows;
    const float *from =
        is_query ? op.queries + (row - padded_rows) * op.width : op.table + row * op.width;
    eight values = {};
    if (is_query || row < static_cast<size_t>(op.table_rows)) {
        if (op.width % 8 == 0)
            values = *reinterpret_cast<const eight *>(from + first);
        else
            for (int i = 0; i < 8; i++)
                values.at[i] = first + i < op.width ? from[first + i] : 0;
    }
    to[thread_index()] = pack_bf16(values);
}

/* exp(value - shift) in two instructions. __expf takes six, as it keeps denormal results. */
__device__ float fast_exp(float value, float shift)
{
    constexpr float LOG2_E = 1.44269504f;
    float power = fmaf(value, LOG2_E, -LOG2_E * shift);
#ifdef __CUDA_ARCH__
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(power));
    return power;
#else
    return exp2f(power);
#endif
}

struct scores_row {
    uint4 *data;
    int columns, eights;

    __device__ uint4 load(int index) const
    {
        return index < eights ? data[index] : uint4{};
    }

    /* Columns past the end count as minus infinity. */
    __device__ eight unpack(uint4 packed, int index) const
    {
        eight values = unpack_bf16(packed);
        if (8 * index + 8 > columns)
            for (int i = 0; i < 8; i++)
                if (8 * index + i >= columns)
                    values.at[i] = -INFINITY;
        return values;
    }
};

/* A block's registers then hold a row of 40,960 scores. */
constexpr unsigned SOFTMAX_THREADS = 1024;
constexpr int HELD = 5;

/*
 * softmax_loss for BF16, with one block a row. The first pass finds the largest score and the sum
 * together. The second goes backwards, so it starts with what the registers still hold, and finds
 * the rest in L2.
 */
__global__ __launch_bounds__(SOFTMAX_THREADS) void softmax_kernel(softmax_loss op, int eights)
{
    scores_row row = {reinterpret_cast<uint4 *>(op.scores) + size_t{blockIdx.x} * eights,
                      op.columns, eights};
    int answer = op.targets[blockIdx.x], stride = static_cast<int>(blockDim.x);
    int turns = (eights + HELD * stride - 1) / (HELD * stride);
    float target = low_bf16(reinterpret_cast<const uint16_t *>(row.data)[answer]);
    float own_largest = -FLT_MAX, own_sum = 0;
    uint4 held[HELD] = {};
    auto index_of = [&](int turn, int k) {
        return (turn * HELD + k) * stride + static_cast<int>(threadIdx.x);
    };
    auto load = [&](int turn) {
#pragma unroll
        for (int k = 0; k < HELD; k++)
            held[k] = row.load(index_of(turn, k));
    };
    for (int turn = 0; turn < turns; turn++) {
        load(turn);
#pragma unroll
        for (int k = 0; k < HELD; k++) {
            if (index_of(turn, k) >= eights)
                break;
            eight values = row.unpack(held[k], index_of(turn, k));
            float before = own_largest;
            for (float value : values.at)
                own_largest = fmaxf(own_largest, value);
            own_sum *= __expf(before - own_largest);
            for (float value : values.at)
                own_sum += fast_exp(value, own_largest);
        }
    }
    float largest = block_max(own_largest);
    float sum = block_sum(own_sum * __expf(own_largest - largest)), factor = op.scale / sum;
    for (int turn = turns - 1; turn >= 0; turn--) {
        if (turn < turns - 1)
            load(turn);
#pragma unroll
        for (int k = 0; k < HELD; k++) {
            int index = index_of(turn, k);
            if (index >= eights)
                break;
            eight values = row.unpack(held[k], index);
            for (float &value : values.at)
                value = factor * fast_exp(value, largest);
            if (index == answer / 8)
                for (int i = 0; i < 8; i++)
                    values.at[i] -= i == answer % 8 ? op.scale : 0;
            row.data[index] = pack_bf16(values);
        }
    }
    if (threadIdx.x == 0)
        op.losses[blockIdx.x] += logf(sum) + (largest - target);
}

void softmax(struct device *device, const softmax_loss &op, int eights)
{
    unsigned threads = min(blocks_for(eights, WARP) * WARP, SOFTMAX_THREADS);
    launch(device, softmax_kernel, {static_cast<unsigned>(op.rows), threads}, op, eights);
}

/* Typed as struct matmul wants it. */
float *as_operand(uint4 *eights)
{
    return reinterpret_cast<float *>(eights);
}

/* The factors in BF16, and room for the scores. */
struct rounded {
    int rows, width; /* of the table, with their padding */
    uint4 *table, *queries, *scores;

    explicit rounded(const contrast &op)
        : rows(static_cast<int>(contrast_padded(op.table_rows))),
          width(static_cast<int>(contrast_padded(op.width))),
          table(static_cast<uint4 *>(op.scratch)), queries(table + eights_in(rows)),
          scores(queries + eights_in(op.count))
    {
    }

    size_t eights_in(size_t count) const
    {
        return count * width / 8;
    }
};

void contrast_part(struct device *device, const contrast &op, const rounded &in, int first)
{
    int count = min(op.count - first, op.at_once);
    float *queries = as_operand(in.queries + in.eights_in(first));
    float *table = as_operand(in.table), *scores = as_operand(in.scores);

    struct matmul forward = {};
    forward.a = queries;
    forward.b = table;
    forward.c = scores;
    forward.m = count;
    forward.n = in.rows;
    forward.k = in.width;
    forward.transpose_b = true;
    cuda_matmul_of(device, &forward, CUDA_R_16BF, CUDA_R_16BF);

    softmax(device, {scores, op.targets + first, op.losses + first, count, op.table_rows, op.scale},
            in.rows / 8);

    struct matmul to_queries = {};
    to_queries.a = scores;
    to_queries.b = table;
    to_queries.c = op.d_queries + static_cast<size_t>(first) * op.width;
    to_queries.m = count;
    to_queries.n = op.width;
    to_queries.k = in.rows;
    to_queries.b_stride = in.width;
    cuda_matmul_of(device, &to_queries, CUDA_R_16BF);

    struct matmul to_table = {};
    to_table.a = scores;
    to_table.b = queries;
    to_table.c = op.d_table;
    to_table.m = op.table_rows;
    to_table.n = op.width;
    to_table.k = count;
    to_table.transpose_a = true;
    to_table.accumulate = first > 0;
    to_table.a_stride = in.rows;
    to_table.b_stride = in.width;
    cuda_matmul_of(device, &to_table, CUDA_R_16BF);
}
} // namespace

void cuda_contrast(struct device *device, const contrast *op)
{
    if (!op->bf16)
        return contrast_in_fp32(device, op);
    rounded in(*op);
    launch(device, round_kernel, {blocks_for(in.scores - in.table)}, *op, in.table,
           static_cast<unsigned>(in.width / 8), static_cast<size_t>(in.rows));
    for (int first = 0; first < op->count; first += op->at_once)
        contrast_part(device, *op, in, first);
}
