/* Works on tiles of scores that stay in the cache, with a running softmax across them. */
#include <math.h>
#include <stddef.h>

#include "kernels/cpu/backend.h"

enum {
    TILE_QUERIES = 64,
    TILE_KEYS = 256,
    LANES = 16
};

/* One head of one sequence. Its rows are numbered from 0, and those of its prefix end at -1. */
struct head {
    const struct attention *op;
    int length, width;
    int prefix_length, prefix_gap; /* the gap is the rows between the prefix and the sequence */
    size_t query_at, key_at, output_at, sum_at;
};

struct tile {
    int query, queries, key, keys;
};

struct span {
    int first, end;
};

static struct head head_of(const struct attention *op, int sequence, size_t head)
{
    size_t row = op->starts[sequence], key_head = head / (op->heads / op->key_heads);
    struct attention_prefix prefix = {0};
    if (op->prefixes)
        prefix = op->prefixes[sequence];
    return (struct head){.op = op,
                         .prefix_length = prefix.count,
                         .prefix_gap = (int)row - prefix.first - prefix.count,
                         .length = op->starts[sequence + 1] - (int)row,
                         .width = op->heads * op->head_size,
                         .query_at = row * op->stride + head * op->head_size,
                         .key_at = row * op->stride + key_head * op->head_size,
                         .output_at = (row * op->heads + head) * op->head_size,
                         .sum_at = row * op->heads + head};
}

static struct span keys_seen(const struct head *head, int query)
{
    int window = head->op->window, first = -head->prefix_length;
    if (window && query - first >= window)
        first = query - window + 1;
    return (struct span){first, head->op->causal ? query + 1 : head->length};
}

/* Moves to the next tile that any query sees, starting from a zeroed one. */
static bool next_tile(const struct head *head, struct tile *tile)
{
    tile->key += tile->keys;
    if (!tile->queries || tile->key == keys_seen(head, tile->query + tile->queries - 1).end) {
        tile->query += tile->queries;
        tile->queries = MIN(TILE_QUERIES, head->length - tile->query);
        tile->key = keys_seen(head, tile->query).first;
    }
    /* A tile's keys are neighbours in memory, so it ends where the prefix does. */
    int end = tile->key < 0 ? 0 : keys_seen(head, tile->query + tile->queries - 1).end;
    tile->keys = MIN(TILE_KEYS, end - tile->key);
    return tile->queries > 0;
}

/* From the sequence's first row to the tile's first key, in elements. */
static ptrdiff_t key_offset(const struct head *head, struct tile tile)
{
    ptrdiff_t row = tile.key < 0 ? tile.key - head->prefix_gap : tile.key;
    return row * head->op->stride;
}

/* The columns of the tile that its row `i` sees. */
static struct span columns_seen(const struct head *head, struct tile tile, int i)
{
    struct span seen = keys_seen(head, tile.query + i);
    return (struct span){seen.first - tile.key, seen.end - tile.key};
}

static float scale_of(const struct attention *op)
{
    return 1 / sqrtf((float)op->head_size);
}

/* scores = scale * per_query * transpose(per_key) */
static void pair_up(const struct head *head, struct tile tile, const float *per_query, int stride,
                    const float *per_key, float scale, float *scores)
{
    cpu_matmul_here(&(struct matmul){
        per_query + (size_t)tile.query * stride, per_key + key_offset(head, tile), scores,
        tile.queries, tile.keys, head->op->head_size, .transpose_b = true, .scale = scale,
        .a_stride = stride, .b_stride = head->op->stride, .c_stride = TILE_KEYS});
}

/* per_query += weights * per_key */
static void add_to_queries(const struct head *head, struct tile tile, const float *weights,
                           const float *per_key, float *per_query, int stride)
{
    cpu_matmul_here(&(struct matmul){
        weights, per_key + key_offset(head, tile), per_query + (size_t)tile.query * stride,
        tile.queries, head->op->head_size, tile.keys, .accumulate = true, .a_stride = TILE_KEYS,
        .b_stride = head->op->stride, .c_stride = stride});
}

/* per_key += transpose(weights) * per_query */
static void add_to_keys(const struct head *head, struct tile tile, const float *weights,
                        const float *per_query, int stride, float *per_key)
{
    cpu_matmul_here(&(struct matmul){
        weights, per_query + (size_t)tile.query * stride, per_key + key_offset(head, tile),
        tile.keys, head->op->head_size, tile.queries, .transpose_a = true, .accumulate = true,
        .a_stride = TILE_KEYS, .b_stride = stride, .c_stride = head->op->stride});
}

static void clear(const struct head *head, float *rows, size_t stride)
{
    for (int i = 0; i < head->length; i++)
        memset(rows + i * stride, 0, head->op->head_size * sizeof *rows);
}

/* Loops run over whole vectors, which TILE_KEYS leaves room for, and mask what is not seen. */
static inline int padded(int keys)
{
    return (keys + LANES - 1) / LANES * LANES;
}

/* Turns a row of scores into weights, and brings the output so far to the new normaliser. */
VECTORISED static void weigh(float *scores, int keys, struct span seen, float *log_sum,
                             float *output, int head_size)
{
    float top = *log_sum, sum = 0;
#pragma omp simd reduction(max : top)
    for (int j = 0; j < padded(keys); j++) {
        scores[j] = (j >= seen.first) & (j < seen.end) & (j < keys) ? scores[j] : -INFINITY;
        top = scores[j] > top ? scores[j] : top;
    }
#pragma omp simd reduction(+ : sum)
    for (int j = 0; j < padded(keys); j++) {
        scores[j] = vector_exp(scores[j] - top);
        sum += scores[j];
    }
    float earlier = vector_exp(*log_sum - top), share = 1 / (sum + earlier);
    for (int j = 0; j < padded(keys); j++)
        scores[j] *= share;
    for (int j = 0; j < head_size; j++)
        output[j] *= earlier * share;
    *log_sum = top + logf(sum + earlier);
}

static void attend(const struct head *head)
{
    const struct attention *op = head->op;
    float scores[TILE_QUERIES][TILE_KEYS];
    float *output = op->output + head->output_at, *log_sums = op->log_sums + head->sum_at;
    clear(head, output, head->width);
    for (size_t i = 0; i < (size_t)head->length; i++)
        log_sums[i * op->heads] = -1e30f;
    for (struct tile tile = {0}; next_tile(head, &tile);) {
        pair_up(head, tile, op->queries + head->query_at, op->stride, op->keys + head->key_at,
                scale_of(op), scores[0]);
        for (int i = 0; i < tile.queries; i++) {
            size_t row = tile.query + i;
            weigh(scores[i], tile.keys, columns_seen(head, tile, i), &log_sums[row * op->heads],
                  output + row * head->width, op->head_size);
        }
        add_to_queries(head, tile, scores[0], op->values + head->key_at, output, head->width);
    }
}

void cpu_attention(struct device *device, const struct attention *op)
{
#pragma omp parallel for schedule(guided) num_threads(device->threads)
    for (int task = 0; task < op->sequences * op->heads; task++) {
        struct head head = head_of(op, task / op->heads, task % op->heads);
        attend(&head);
    }
}

/* Turns scores into weights, and the weights' gradient into that of the unscaled scores. */
VECTORISED static void unweigh(const struct attention *op, float *restrict scores,
                               float *restrict gradient, int keys, struct span seen, float log_sum,
                               const float *output, const float *d_output)
{
    float dot = 0, scale = scale_of(op);
#pragma omp simd reduction(+ : dot)
    for (int j = 0; j < op->head_size; j++)
        dot += output[j] * d_output[j];
    for (int j = 0; j < padded(keys); j++) {
        bool is_seen = (j >= seen.first) & (j < seen.end) & (j < keys);
        float score = scores[j], d_weight = gradient[j];
        scores[j] = vector_exp(is_seen ? score - log_sum : -INFINITY);
        gradient[j] = scores[j] * (is_seen ? d_weight - dot : 0) * scale;
    }
}

static void attend_backward(const struct attention_backward *back, const struct head *head)
{
    const struct attention *op = head->op;
    float weights[TILE_QUERIES][TILE_KEYS], gradient[TILE_QUERIES][TILE_KEYS];
    const float *queries = op->queries + head->query_at, *keys = op->keys + head->key_at;
    const float *d_output = back->d_output + head->output_at;
    clear(head, back->d_queries + head->query_at, op->stride);
    for (struct tile tile = {0}; next_tile(head, &tile);) {
        pair_up(head, tile, queries, op->stride, keys, scale_of(op), weights[0]);
        pair_up(head, tile, d_output, head->width, op->values + head->key_at, 1, gradient[0]);
        for (int i = 0; i < tile.queries; i++) {
            size_t row = tile.query + i;
            unweigh(op, weights[i], gradient[i], tile.keys, columns_seen(head, tile, i),
                    op->log_sums[head->sum_at + row * op->heads],
                    op->output + head->output_at + row * head->width, d_output + row * head->width);
        }
        add_to_queries(head, tile, gradient[0], keys, back->d_queries + head->query_at, op->stride);
        add_to_keys(head, tile, gradient[0], queries, op->stride, back->d_keys + head->key_at);
        add_to_keys(head, tile, weights[0], d_output, head->width, back->d_values + head->key_at);
    }
}

void cpu_attention_backward(struct device *device, const struct attention_backward *back)
{
    const struct attention *op = &back->forward;
    int group = op->heads / op->key_heads;
#pragma omp parallel for schedule(guided) num_threads(device->threads)
    for (int task = 0; task < op->sequences * op->key_heads; task++)
        for (int member = 0; member < group; member++) {
            struct head head =
                head_of(op, task / op->key_heads, task % op->key_heads * group + member);
            if (member == 0) {
                clear(&head, back->d_keys + head.key_at, op->stride);
                clear(&head, back->d_values + head.key_at, op->stride);
            }
            attend_backward(back, &head);
        }
}
