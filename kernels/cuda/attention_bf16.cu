/*
 * Attention on tensor cores, in the manner of FlashAttention. A warp keeps 16 rows of its own in
 * registers, and the rows that they meet stream through shared memory. Each gradient is summed by
 * the warp that owns its row, so there are no atomics and results are repeatable.
 *
 * SIZE is the head size padded with zeros. bf16.cuh says which elements a lane holds.
 */
#include "kernels/cuda/attention.cuh"
#include "kernels/cuda/bf16.cuh"

namespace
{
constexpr int THREADS = 128;
constexpr int OWN_ROWS = THREADS / WARP * 16;
constexpr int STEP = 32; /* rows streamed at a time */

using input_rows = head_rows<const float>;

/* One head's keys or values, by the numbers that key_rows gives them. */
struct prefixed_rows {
    input_rows head;
    key_rows keys;

    __device__ const float *row(int key) const
    {
        return head.row(keys.row(key));
    }
};

/* Own rows by streamed rows. */
using pair_matrix = float[STEP / 8][4];

__device__ inline int lane_row()
{
    return static_cast<int>(threadIdx.x % WARP / 4);
}

__device__ inline int lane_column()
{
    return static_cast<int>(threadIdx.x % 4);
}

/* The streamed row, from the step's first, of element [n][i] of a pair_matrix. */
__device__ inline int streamed_row(int n, int i)
{
    return n * 8 + lane_column() * 2 + i % 2;
}

struct block_rows {
    row_span sequence;
    int first;

    /* The lane's upper or lower row. It may lie past the sequence. */
    __device__ int own(int half) const
    {
        return first + static_cast<int>(threadIdx.x / WARP) * 16 + half * 8 + lane_row();
    }
};

__device__ inline unsigned sequence_of_block(const attention &op)
{
    return blockIdx.x % op.sequences;
}

/* Under a causal mask late queries and early keys have the most work, so they start first. */
__device__ block_rows rows_of_block(const attention &op, bool late_first)
{
    unsigned tiles = gridDim.x / op.sequences, tile = blockIdx.x / op.sequences;
    row_span sequence = sequence_rows(op, sequence_of_block(op));
    return {sequence,
            sequence.first + static_cast<int>(late_first ? tiles - 1 - tile : tile) * OWN_ROWS};
}

template <int SIZE> struct own_rows {
    uint32_t pairs[SIZE / 16][4];

    __device__ void load(input_rows from, block_rows rows, int size)
    {
#pragma unroll
        for (int k = 0; k < SIZE / 16; k++)
#pragma unroll
            for (int i = 0; i < 4; i++) {
                int row = rows.own(i % 2), column = k * 16 + i / 2 * 8 + lane_column() * 2;
                float2 two = {};
                if (row < rows.sequence.end && column < size)
                    two = *reinterpret_cast<const float2 *>(from.row(row) + column);
                pairs[k][i] = pack_bf16(two.x, two.y);
            }
    }
};

template <int SIZE> struct streamed_rows {
    /* The padding spreads both ways of reading over all banks. */
    uint32_t pairs[STEP][SIZE / 2 + 4];

    template <typename Rows> __device__ void load(Rows from, row_span rows, int size)
    {
#pragma unroll 4 /* more loads in flight would spill the backward pass's registers */
        for (int i = 0; i < STEP * SIZE / 4 / THREADS; i++) {
            int quad = i * THREADS + static_cast<int>(threadIdx.x);
            int row = quad / (SIZE / 4), column = quad % (SIZE / 4) * 4;
            float4 four = {};
            if (rows.first + row < rows.end && column < size)
                four = *reinterpret_cast<const float4 *>(from.row(rows.first + row) + column);
            pairs[row][column / 2] = pack_bf16(four.x, four.y);
            pairs[row][column / 2 + 1] = pack_bf16(four.z, four.w);
        }
    }

    /* dots += own * transpose(these) */
    __device__ void dot(const own_rows<SIZE> &own, pair_matrix &dots) const
    {
#pragma unroll
        for (int k = 0; k < SIZE / 16; k++)
#pragma unroll
            for (int n = 0; n < STEP / 8; n++) {
                const uint32_t *at = &pairs[n * 8 + lane_row()][k * 8 + lane_column()];
                multiply_tiles(dots[n], own.pairs[k], at[0], at[4]);
            }
    }
};

/* A sum for each own row. Of every 16 columns, one tile takes the even and one the odd, since a
 * word of a streamed row holds one of each. A lane ends up with four neighbours. */
template <int SIZE> struct row_sums {
    float even[SIZE / 16][4] = {}, odd[SIZE / 16][4] = {};

    /* these += weights * rows */
    __device__ void add(const pair_matrix &weights, const streamed_rows<SIZE> &rows)
    {
#pragma unroll
        for (int k = 0; k < STEP / 8; k += 2) {
            const float *left = weights[k], *right = weights[k + 1];
            uint32_t a[4] = {pack_bf16(left[0], left[1]), pack_bf16(left[2], left[3]),
                             pack_bf16(right[0], right[1]), pack_bf16(right[2], right[3])};
#pragma unroll
            for (int n = 0; n < SIZE / 16; n++) {
                int row = streamed_row(k, 0), word = n * 8 + lane_row();
                uint32_t w[4] = {rows.pairs[row][word], rows.pairs[row + 1][word],
                                 rows.pairs[row + 8][word], rows.pairs[row + 9][word]};
                multiply_tiles(even[n], a, (w[0] & 0xffffu) | w[1] << 16,
                               (w[2] & 0xffffu) | w[3] << 16);
                multiply_tiles(odd[n], a, w[0] >> 16 | (w[1] & 0xffff0000u),
                               w[2] >> 16 | (w[3] & 0xffff0000u));
            }
        }
    }

    __device__ void scale(int half, float factor)
    {
#pragma unroll
        for (int n = 0; n < SIZE / 16; n++)
#pragma unroll
            for (int i = 2 * half; i < 2 * half + 2; i++) {
                even[n][i] *= factor;
                odd[n][i] *= factor;
            }
    }

    __device__ void store(head_rows<float> to, block_rows rows, int size) const
    {
#pragma unroll
        for (int n = 0; n < SIZE / 16; n++)
#pragma unroll
            for (int i = 0; i < 4; i += 2) {
                int row = rows.own(i / 2), column = n * 16 + lane_column() * 4;
                if (row < rows.sequence.end && column < size)
                    *reinterpret_cast<float4 *>(to.row(row) + column) = {
                        even[n][i], odd[n][i], even[n][i + 1], odd[n][i + 1]};
            }
    }
};

/* The running softmax of one own row, whose scores lie in four lanes. */
struct softmax_row {
    float top = NO_SCORE, lane_sum = 0;

    /* Turns the row's scores into weights, and returns what earlier ones must be scaled by. */
    __device__ float weigh(pair_matrix &scores, int half, row_span seen, int first, float scale)
    {
        float earlier_top = top;
#pragma unroll
        for (int j = 0; j < STEP / 4; j++) {
            float &score = scores[j / 2][2 * half + j % 2];
            score = seen.has(first + streamed_row(j / 2, j)) ? score * scale : -INFINITY;
            top = fmaxf(top, score);
        }
        top = fmaxf(top, __shfl_xor_sync(ALL_LANES, top, 1));
        top = fmaxf(top, __shfl_xor_sync(ALL_LANES, top, 2));
        float keep = __expf(earlier_top - top);
        lane_sum *= keep;
#pragma unroll
        for (int j = 0; j < STEP / 4; j++) {
            float &score = scores[j / 2][2 * half + j % 2];
            score = __expf(score - top);
            lane_sum += score;
        }
        return keep;
    }

    __device__ float sum() const
    {
        float two = lane_sum + __shfl_xor_sync(ALL_LANES, lane_sum, 1);
        return two + __shfl_xor_sync(ALL_LANES, two, 2);
    }
};

template <int SIZE> __global__ __launch_bounds__(THREADS, 1) void forward_kernel(attention op)
{
    __shared__ streamed_rows<SIZE> keys, values;
    block_rows rows = rows_of_block(op, true);
    if (rows.first >= rows.sequence.end)
        return;
    int head = static_cast<int>(blockIdx.y), key_head = head / (op.heads / op.key_heads);
    own_rows<SIZE> queries;
    queries.load(input_head(op, op.queries, head), rows, op.head_size);
    row_sums<SIZE> output;
    softmax_row softmax[2];

    key_rows all = sequence_keys(op, sequence_of_block(op));
    prefixed_rows head_keys = {input_head(op, op.keys, key_head), all};
    prefixed_rows head_values = {input_head(op, op.values, key_head), all};
    int end = keys_seen(op, all.span, rows.first + OWN_ROWS - 1).end;
    for (int key = keys_seen(op, all.span, rows.first).first; key < end; key += STEP) {
        __syncthreads();
        keys.load(head_keys, {key, end}, op.head_size);
        values.load(head_values, {key, end}, op.head_size);
        __syncthreads();
        pair_matrix scores = {};
        keys.dot(queries, scores);
#pragma unroll
        for (int half = 0; half < 2; half++)
            output.scale(half,
                         softmax[half].weigh(scores, half, keys_seen(op, all.span, rows.own(half)),
                                             key, rsqrtf(static_cast<float>(op.head_size))));
        output.add(scores, values);
    }
#pragma unroll
    for (int half = 0; half < 2; half++) {
        float sum = softmax[half].sum();
        output.scale(half, 1 / sum);
        if (rows.own(half) < rows.sequence.end && lane_column() == 0)
            op.log_sums[sum_index(op, rows.own(half), head)] = softmax[half].top + logf(sum);
    }
    output.store(output_head(op, op.output, head), rows, op.head_size);
}

/* Keys and values have blocks of their own, since both sums would not fit in the registers. */
enum class wanted {
    queries,
    keys,
    values,
};

template <wanted WANTED> __device__ row_span rows_met(const attention &op, row_span rows, int own)
{
    return WANTED == wanted::queries ? keys_seen(op, rows, own) : queries_seeing(op, rows, own);
}

/* Turns scores into the weights, for the values' gradient, or else into their own gradient. */
template <wanted WANTED>
__device__ void unweigh(const attention_backward &back, block_rows rows, int head, int first,
                        pair_matrix &scores, const pair_matrix &d_weights)
{
    const attention &op = back.forward;
    float scale = rsqrtf(static_cast<float>(op.head_size));
#pragma unroll
    for (int n = 0; n < STEP / 8; n++)
#pragma unroll
        for (int i = 0; i < 4; i++) {
            int own = rows.own(i / 2), other = first + streamed_row(n, i);
            int query = min(WANTED == wanted::queries ? own : other, rows.sequence.end - 1);
            size_t at = sum_index(op, query, head);
            float factor = __expf(scores[n][i] * scale - op.log_sums[at]);
            if (WANTED != wanted::values)
                factor *= (d_weights[n][i] - back.scratch[at]) * scale;
            scores[n][i] = rows_met<WANTED>(op, rows.sequence, own).has(other) ? factor : 0.0f;
        }
}

/* Scores are the dots of queries with keys, and the weights' gradient those of the output's
 * gradient with values. One side of each pair is owned and the other streamed. */
template <int SIZE, wanted WANTED>
__device__ void sum_gradient(const attention_backward &back, int own_head,
                             streamed_rows<SIZE> &for_scores, streamed_rows<SIZE> &for_d_weights)
{
    constexpr bool by_query = WANTED == wanted::queries;
    const attention &op = back.forward;
    block_rows rows = rows_of_block(op, by_query);
    if (rows.first >= rows.sequence.end)
        return;
    int size = op.head_size, group = op.heads / op.key_heads;
    own_rows<SIZE> own_for_scores, own_for_d_weights;
    own_for_scores.load(input_head(op, by_query ? op.queries : op.keys, own_head), rows, size);
    own_for_d_weights.load(by_query ? output_head(op, back.d_output, own_head)
                                    : input_head(op, op.values, own_head),
                           rows, size);
    row_sums<SIZE> gradient;

    int start = rows_met<WANTED>(op, rows.sequence, rows.first).first;
    int end = rows_met<WANTED>(op, rows.sequence, rows.first + OWN_ROWS - 1).end;
    for (int member = 0; member < (by_query ? 1 : group); member++)
        for (int first = start; first < end; first += STEP) {
            int head = by_query ? own_head : own_head * group + member;
            __syncthreads();
            for_scores.load(by_query ? input_head(op, op.keys, head / group)
                                     : input_head(op, op.queries, head),
                            {first, end}, size);
            for_d_weights.load(by_query ? input_head(op, op.values, head / group)
                                        : output_head(op, back.d_output, head),
                               {first, end}, size);
            __syncthreads();
            pair_matrix scores = {}, d_weights = {};
            for_scores.dot(own_for_scores, scores);
            if (WANTED != wanted::values)
                for_d_weights.dot(own_for_d_weights, d_weights);
            unweigh<WANTED>(back, rows, head, first, scores, d_weights);
            gradient.add(scores, WANTED == wanted::values ? for_d_weights : for_scores);
        }
    float *to = WANTED == wanted::keys ? back.d_keys : back.d_values;
    if (by_query)
        to = back.d_queries;
    gradient.store(input_head(op, to, own_head), rows, size);
}

template <int SIZE>
__global__ __launch_bounds__(THREADS, 1) void backward_kernel(attention_backward back)
{
    __shared__ streamed_rows<SIZE> first, second;
    int head = static_cast<int>(blockIdx.y), key_heads = back.forward.key_heads;
    if (head < key_heads)
        sum_gradient<SIZE, wanted::keys>(back, head, first, second);
    else if (head < 2 * key_heads)
        sum_gradient<SIZE, wanted::values>(back, head - key_heads, first, second);
    else
        sum_gradient<SIZE, wanted::queries>(back, head - 2 * key_heads, first, second);
}

launch_shape block_each(const attention &op, unsigned heads)
{
    return {{op.sequences * blocks_for(op.longest, OWN_ROWS), heads}, THREADS};
}
} // namespace

void bf16_attention(struct device *device, const attention &op)
{
    launch(device, op.head_size <= 64 ? forward_kernel<64> : forward_kernel<128>,
           block_each(op, op.heads), op);
}

void bf16_attention_backward(struct device *device, const attention_backward &back)
{
    const attention &op = back.forward;
    launch(device, op.head_size <= 64 ? backward_kernel<64> : backward_kernel<128>,
           block_each(op, op.heads + 2 * op.key_heads), back);
}
