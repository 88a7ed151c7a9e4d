/* Attention in FP32, which suits short sequences: one warp for each head of each row. */
#include "kernels/cuda/attention.cuh"

namespace
{
constexpr int PER_LANE = ATTENTION_LARGEST_HEAD / WARP;

/* A head's vector, spread over the warp. */
struct spread {
    float part[PER_LANE] = {};

    spread() = default;

    __device__ spread(const float *from, int size)
    {
        for (int i = 0, at = static_cast<int>(threadIdx.x % WARP); i < PER_LANE; i++, at += WARP)
            part[i] = at < size ? from[at] : 0.0f;
    }

    __device__ void store(float *to, int size, float scale) const
    {
        for (int i = 0, at = static_cast<int>(threadIdx.x % WARP); i < PER_LANE; i++, at += WARP)
            if (at < size)
                to[at] = part[i] * scale;
    }

    __device__ float dot(const spread &other) const
    {
        float sum = 0;
        for (int i = 0; i < PER_LANE; i++)
            sum += part[i] * other.part[i];
        return warp_sum(sum);
    }

    __device__ void add(float weight, const spread &other, float keep = 1)
    {
        for (int i = 0; i < PER_LANE; i++)
            part[i] = keep * part[i] + weight * other.part[i];
    }
};

struct place {
    row_span rows; /* empty past the last sequence */
    int row, head;
};

launch_shape warp_each(const attention &op, int heads)
{
    return {blocks_for(static_cast<size_t>(op.sequences) * op.longest * heads, BLOCK / WARP)};
}

__device__ int sequence_of_warp(const attention &op, int heads)
{
    return static_cast<int>(thread_index() / WARP / heads / op.longest);
}

__device__ place place_of_warp(const attention &op, int heads)
{
    size_t warp = thread_index() / WARP;
    int sequence = sequence_of_warp(op, heads);
    row_span rows = sequence < op.sequences ? sequence_rows(op, sequence) : row_span{};
    return {rows, rows.first + static_cast<int>(warp / heads % op.longest),
            static_cast<int>(warp % heads)};
}

__global__ void forward_kernel(attention op)
{
    auto [rows, row, head] = place_of_warp(op, op.heads);
    if (!rows.has(row))
        return;
    int size = op.head_size, key_head = head / (op.heads / op.key_heads);
    spread query(input_head(op, op.queries, head).row(row), size), output;
    float top = NO_SCORE, sum = 0;
    key_rows keys = sequence_keys(op, sequence_of_warp(op, op.heads));
    for (auto [key, end] = keys_seen(op, keys.span, row); key < end; key++) {
        float score = query.dot({input_head(op, op.keys, key_head).row(keys.row(key)), size}) *
                      rsqrtf(static_cast<float>(size));
        float new_top = fmaxf(top, score), keep = __expf(top - new_top);
        float weight = __expf(score - new_top);
        output.add(weight, {input_head(op, op.values, key_head).row(keys.row(key)), size}, keep);
        sum = sum * keep + weight;
        top = new_top;
    }
    output.store(output_head(op, op.output, head).row(row), size, 1 / sum);
    if (threadIdx.x % WARP == 0)
        op.log_sums[sum_index(op, row, head)] = top + logf(sum);
}

__global__ void output_dots_kernel(attention_backward back)
{
    const attention &op = back.forward;
    auto [rows, row, head] = place_of_warp(op, op.heads);
    if (!rows.has(row))
        return;
    float dot = spread(output_head(op, op.output, head).row(row), op.head_size)
                    .dot({output_head(op, back.d_output, head).row(row), op.head_size});
    if (threadIdx.x % WARP == 0)
        back.scratch[sum_index(op, row, head)] = dot;
}

/* One query's look at one key, computed again. */
struct look {
    spread query, key, d_output;
    float weight, d_score;

    __device__ look(const attention_backward &back, int head, int query_row, int key_row)
    {
        const attention &op = back.forward;
        int size = op.head_size, key_head = head / (op.heads / op.key_heads);
        query = {input_head(op, op.queries, head).row(query_row), size};
        key = {input_head(op, op.keys, key_head).row(key_row), size};
        d_output = {output_head(op, back.d_output, head).row(query_row), size};
        size_t at = sum_index(op, query_row, head);
        float scale = rsqrtf(static_cast<float>(size));
        float d_weight = d_output.dot({input_head(op, op.values, key_head).row(key_row), size});
        weight = __expf(query.dot(key) * scale - op.log_sums[at]);
        d_score = weight * (d_weight - back.scratch[at]) * scale;
    }
};

__global__ void d_queries_kernel(attention_backward back)
{
    const attention &op = back.forward;
    auto [rows, row, head] = place_of_warp(op, op.heads);
    if (!rows.has(row))
        return;
    spread d_query;
    for (auto [key, end] = keys_seen(op, rows, row); key < end; key++) {
        look at(back, head, row, key);
        d_query.add(at.d_score, at.key);
    }
    d_query.store(input_head(op, back.d_queries, head).row(row), op.head_size, 1);
}

__global__ void d_keys_kernel(attention_backward back)
{
    const attention &op = back.forward;
    auto [rows, row, key_head] = place_of_warp(op, op.key_heads);
    if (!rows.has(row))
        return;
    spread d_key, d_value;
    int group = op.heads / op.key_heads;
    for (int head = key_head * group; head < (key_head + 1) * group; head++)
        for (auto [query, end] = queries_seeing(op, rows, row); query < end; query++) {
            look at(back, head, query, row);
            d_key.add(at.d_score, at.query);
            d_value.add(at.weight, at.d_output);
        }
    d_key.store(input_head(op, back.d_keys, key_head).row(row), op.head_size, 1);
    d_value.store(input_head(op, back.d_values, key_head).row(row), op.head_size, 1);
}
} // namespace

void cuda_attention(struct device *device, const attention *op)
{
    if (op->allow_bf16)
        return bf16_attention(device, *op);
    launch(device, forward_kernel, warp_each(*op, op->heads), *op);
}

void cuda_attention_backward(struct device *device, const attention_backward *back)
{
    const attention &op = back->forward;
    launch(device, output_dots_kernel, warp_each(op, op.heads), *back);
    if (op.allow_bf16)
        return bf16_attention_backward(device, *back);
    launch(device, d_queries_kernel, warp_each(op, op.heads), *back);
    launch(device, d_keys_kernel, warp_each(op, op.key_heads), *back);
}
