#include "kg/graph/encoder.h"

#include "lib/base/text.h"

enum {
    EXPANSION = 2,
    LAST = ENCODER_BLOCKS - 1
};

/* Blocks begin by adding little to the stream. */
static const double RESIDUAL_SCALE = 0.3;

static struct attention_half new_attention(struct workbench *bench, const char *block, size_t rows,
                                           int width)
{
    struct attention_half half;
    half.norm = norm_new(bench, block, "attention_norm", width);
    half.project = linear_new(bench, block, "query_key_value", width, 3 * width, 1);
    half.output = linear_new(bench, block, "attention_output", width, width, RESIDUAL_SCALE);
    half.input = workbench_floats(bench, rows, width);
    half.normed = workbench_floats(bench, rows, width);
    half.projected = workbench_floats(bench, rows, half.project.outputs);
    half.attended = workbench_floats(bench, rows, width);
    half.log_sums = workbench_floats(bench, rows, width / GRAPH_HEAD_SIZE);
    return half;
}

static struct feed_forward_half new_feed_forward(struct workbench *bench, const char *block,
                                                 size_t rows, int width)
{
    struct feed_forward_half half;
    half.norm = norm_new(bench, block, "feed_forward_norm", width);
    half.expand = linear_new(bench, block, "gate_up", width, 2 * EXPANSION * width, 1);
    half.contract = linear_new(bench, block, "down", EXPANSION * width, width, RESIDUAL_SCALE);
    half.input = workbench_floats(bench, rows, width);
    half.normed = workbench_floats(bench, rows, width);
    half.expanded = workbench_floats(bench, rows, half.expand.outputs);
    half.gated = workbench_floats(bench, rows, half.contract.inputs);
    return half;
}

void encoder_start(struct encoder *encoder, struct workbench *bench,
                   const struct graph_shape *shape)
{
    int width = encoder->width = shape->width, length = encoder->length = shape->slices + 1;
    size_t pairs = shape->batch, rows = pairs * length;
    for (int i = 0; i < ENCODER_BLOCKS; i++) {
        char block[32];
        TEXT_PUT(block, "encoder.%d", i);
        encoder->attention[i] = new_attention(bench, block, rows, width);
        encoder->feed_forward[i] = new_feed_forward(bench, block, i == LAST ? pairs : rows, width);
    }
    encoder->norm = norm_new(bench, "encoder", "norm", width);
    int32_t starts[GRAPH_MAX_BATCH + 1];
    for (int i = 0; i <= shape->batch; i++)
        starts[i] = i * length;
    encoder->starts = device_clone(bench->device, starts, pairs + 1, sizeof *starts);
    encoder->tokens = encoder->attention[0].input;
    encoder->vectors = workbench_floats(bench, pairs, width);
    encoder->mixed = workbench_floats(bench, rows, width);
    encoder->classes = workbench_floats(bench, pairs, width);
    encoder->d_tokens = workbench_floats(bench, rows, width);
    encoder->d_classes = workbench_floats(bench, pairs, width);
    encoder->d_attended = workbench_floats(bench, rows, width);
    encoder->d_projected = workbench_floats(bench, 3 * rows, width);
    encoder->scratch = workbench_floats(bench, rows, width / GRAPH_HEAD_SIZE);
}

static size_t bytes_of(int rows, int width)
{
    return sizeof(float) * rows * width;
}

static struct attention describe(const struct encoder *encoder, const struct attention_half *half,
                                 int pairs)
{
    size_t width = encoder->width;
    return (struct attention){.queries = half->projected,
                              .keys = half->projected + width,
                              .values = half->projected + 2 * width,
                              .output = half->attended,
                              .log_sums = half->log_sums,
                              .starts = encoder->starts,
                              .sequences = pairs,
                              .longest = encoder->length,
                              .stride = half->project.outputs,
                              .heads = encoder->width / GRAPH_HEAD_SIZE,
                              .key_heads = encoder->width / GRAPH_HEAD_SIZE,
                              .head_size = GRAPH_HEAD_SIZE};
}

static void attend(const struct encoder *encoder, const struct workbench *bench,
                   const struct attention_half *half, int pairs, float *output)
{
    int rows = pairs * encoder->length;
    struct attention attention = describe(encoder, half, pairs);
    norm_forward(bench, half->norm, rows, half->input, half->normed);
    linear_forward(bench, half->project, rows, half->normed, half->projected, OVERWRITE);
    op_attention(bench->device, &attention);
    device_copy(bench->device, output, half->input, bytes_of(rows, encoder->width));
    linear_forward(bench, half->output, rows, half->attended, output, ADD);
}

static void attend_backward(const struct encoder *encoder, const struct workbench *bench,
                            const struct attention_half *half, int pairs)
{
    int rows = pairs * encoder->length;
    size_t width = encoder->width;
    float *d_projected = encoder->d_projected;
    linear_backward(bench, half->output, rows, half->attended, encoder->d_tokens,
                    encoder->d_attended, OVERWRITE);
    op_attention_backward(bench->device,
                          &(struct attention_backward){
                              describe(encoder, half, pairs), encoder->d_attended, d_projected,
                              d_projected + width, d_projected + 2 * width, encoder->scratch});
    linear_backward(bench, half->project, rows, half->normed, d_projected, half->normed, OVERWRITE);
    norm_backward(bench, half->norm, rows, half->input, half->normed, encoder->d_tokens);
}

static void feed_forward(const struct workbench *bench, const struct feed_forward_half *half,
                         int rows, float *output)
{
    norm_forward(bench, half->norm, rows, half->input, half->normed);
    linear_forward(bench, half->expand, rows, half->normed, half->expanded, OVERWRITE);
    op_swiglu(bench->device,
              &(struct swiglu){half->expanded, half->gated, rows, half->contract.inputs});
    device_copy(bench->device, output, half->input, bytes_of(rows, half->norm.width));
    linear_forward(bench, half->contract, rows, half->gated, output, ADD);
}

static void feed_backward(const struct workbench *bench, const struct feed_forward_half *half,
                          int rows, float *d_stream)
{
    linear_backward(bench, half->contract, rows, half->gated, d_stream, half->gated, OVERWRITE);
    op_swiglu_backward(bench->device, &(struct swiglu_backward){half->expanded, half->gated, rows,
                                                                half->contract.inputs});
    linear_backward(bench, half->expand, rows, half->normed, half->expanded, half->normed,
                    OVERWRITE);
    norm_backward(bench, half->norm, rows, half->input, half->normed, d_stream);
}

void encoder_forward(const struct encoder *encoder, const struct workbench *bench, int pairs)
{
    for (int i = 0; i < LAST; i++) {
        attend(encoder, bench, &encoder->attention[i], pairs, encoder->feed_forward[i].input);
        feed_forward(bench, &encoder->feed_forward[i], pairs * encoder->length,
                     encoder->attention[i + 1].input);
    }
    attend(encoder, bench, &encoder->attention[LAST], pairs, encoder->mixed);
    op_gather_rows(bench->device,
                   &(struct gather_rows){encoder->mixed, encoder->starts,
                                         encoder->feed_forward[LAST].input, pairs, encoder->width});
    feed_forward(bench, &encoder->feed_forward[LAST], pairs, encoder->classes);
    norm_forward(bench, encoder->norm, pairs, encoder->classes, encoder->vectors);
}

void encoder_backward(const struct encoder *encoder, const struct workbench *bench, int pairs,
                      const float *d_vectors)
{
    int rows = pairs * encoder->length;
    device_zero(bench->device, encoder->d_classes, bytes_of(pairs, encoder->width));
    device_zero(bench->device, encoder->d_tokens, bytes_of(rows, encoder->width));
    norm_backward(bench, encoder->norm, pairs, encoder->classes, d_vectors, encoder->d_classes);
    feed_backward(bench, &encoder->feed_forward[LAST], pairs, encoder->d_classes);
    op_scatter_add_rows(bench->device,
                        &(struct scatter_add_rows){encoder->d_tokens, encoder->starts,
                                                   encoder->d_classes, pairs, encoder->width});
    attend_backward(encoder, bench, &encoder->attention[LAST], pairs);
    for (int i = LAST - 1; i >= 0; i--) {
        feed_backward(bench, &encoder->feed_forward[i], rows, encoder->d_tokens);
        attend_backward(encoder, bench, &encoder->attention[i], pairs);
    }
}
