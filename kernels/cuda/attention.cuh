/* What the FP32 and the BF16 attention kernels share. */
#ifndef EROS_KERNELS_CUDA_ATTENTION_CUH
#define EROS_KERNELS_CUDA_ATTENTION_CUH

#include "kernels/cuda/backend.cuh"

/* Below any score, yet finite, so that the difference of two is never NaN. */
constexpr float NO_SCORE = -1e30f;

struct row_span {
    int first, end;

    __device__ bool has(int row) const
    {
        return row >= first && row < end;
    }
};

__device__ inline row_span sequence_rows(const attention &op, unsigned sequence)
{
    return {op.starts[sequence], op.starts[sequence + 1]};
}

/* A sequence's keys, numbered as if its prefix stood just before its own rows. */
struct key_rows {
    row_span span;
    int own_first, prefix_gap;

    /* Where a key really is. */
    __device__ int row(int key) const
    {
        return key < own_first ? key - prefix_gap : key;
    }
};

__device__ inline key_rows sequence_keys(const attention &op, unsigned sequence)
{
    row_span rows = sequence_rows(op, sequence);
    attention_prefix prefix = op.prefixes ? op.prefixes[sequence] : attention_prefix{};
    return {{rows.first - prefix.count, rows.end},
            rows.first,
            rows.first - prefix.first - prefix.count};
}

__device__ inline row_span keys_seen(const attention &op, row_span rows, int query)
{
    return {op.window && query - rows.first >= op.window ? query - op.window + 1 : rows.first,
            op.causal ? min(query + 1, rows.end) : rows.end};
}

__device__ inline row_span queries_seeing(const attention &op, row_span rows, int key)
{
    return {op.causal ? key : rows.first,
            op.window && rows.end - key > op.window ? key + op.window : rows.end};
}

/* One head's columns of a matrix. */
template <typename Float> struct head_rows {
    Float *start;
    int stride;

    __device__ Float *row(int index) const
    {
        return start + static_cast<size_t>(index) * stride;
    }
};

template <typename Float>
__device__ head_rows<Float> input_head(const attention &op, Float *matrix, size_t head)
{
    return {matrix + head * op.head_size, op.stride};
}

template <typename Float>
__device__ head_rows<Float> output_head(const attention &op, Float *matrix, size_t head)
{
    return {matrix + head * op.head_size, op.heads * op.head_size};
}

__device__ inline size_t sum_index(const attention &op, size_t row, int head)
{
    return row * op.heads + head;
}

void bf16_attention(struct device *device, const attention &op);
/* `scratch` holds the dot product of each head's output with its gradient. */
void bf16_attention_backward(struct device *device, const attention_backward &back);

#endif
