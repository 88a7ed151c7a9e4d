#include "kg/text/decoder.h"

#include <assert.h>
#include <sys/param.h>

#include "kg/memory.h"

_Static_assert((int)DECODER_LARGEST_HEAD <= ATTENTION_LARGEST_HEAD, "attention takes every head");

static int upload_turns(struct decoder *decoder, int positions, struct error *error)
{
    const struct decoder_config *config = &decoder->weights->config;
    size_t half = config->head_size / 2, count = 2 * half * positions;
    AUTO_FREE float *turns = NEW(float, count, error);
    if (!turns)
        return -1;
    for (int position = 0; position < positions; position++)
        for (size_t j = 0; j < half; j++)
            sincosf((float)position * config->frequencies[j], &turns[(2 * position + 1) * half + j],
                    &turns[2 * half * position + j]);
    decoder->turns = device_clone(decoder->device, turns, count, sizeof *turns);
    return 0;
}

static int width_of(const struct decoder *decoder, enum stack stack)
{
    return decoder->weights->layers[0].stacks[stack].rows;
}

static int attended_width(const struct decoder_config *config)
{
    return config->heads * config->head_size;
}

static float *new_rows(const struct decoder *decoder, size_t tokens, int width)
{
    return device_alloc(decoder->device, tokens, width * sizeof(float));
}

static struct activations new_activations(const struct decoder *decoder, struct decoder_room room)
{
    const struct decoder_config *config = &decoder->weights->config;
    struct activations kept = {
        .qkv = new_rows(decoder, room.tokens, width_of(decoder, STACK_QKV)),
        .attended = new_rows(decoder, room.tokens, attended_width(config)),
        .log_sums = new_rows(decoder, room.tokens, config->heads),
        .middle =
            room.backward ? new_rows(decoder, room.tokens, config->hidden) : decoder->stream[0],
        .gate_up = new_rows(decoder, room.tokens, width_of(decoder, STACK_GATE_UP))};
    if (room.backward && config->changes.normed_heads)
        kept.before_norm =
            new_rows(decoder, room.tokens, (config->heads + config->key_heads) * config->head_size);
    return kept;
}

static void allocate_activations(struct decoder *decoder, struct decoder_room room)
{
    int layers = decoder->weights->config.layers;
    size_t before = device_bytes(decoder->device);
    struct activations shared = new_activations(decoder, room);
    size_t each = MAX(device_bytes(decoder->device) - before, 1);
    size_t own = room.backward ? MIN(room.kept_bytes / each, (size_t)layers - 1) : 0;
    decoder->first_kept = layers - 1 - (int)own;
    for (int i = 0; i < layers; i++)
        decoder->activations[i] =
            i <= decoder->first_kept ? shared : new_activations(decoder, room);
}

int decoder_create(struct decoder *decoder, struct device *device, const struct weights *weights,
                   const struct lora *lora, struct decoder_room room, struct error *error)
{
    const struct decoder_config *config = &weights->config;
    *decoder = (struct decoder){.device = device, .weights = weights, .lora = lora};
    for (int i = 0; i < config->layers; i++)
        decoder->stream[i] = i == 0 || room.backward
                                 ? new_rows(decoder, room.tokens, config->hidden)
                                 : decoder->stream[0];
    allocate_activations(decoder, room);
    if (config->changes.has_biases)
        decoder->zeros = DEVICE_NEW(device, int32_t, room.tokens);
    decoder->read_attended = new_rows(decoder, room.read_rows, attended_width(config));
    decoder->output = new_rows(decoder, room.read_rows, config->hidden);
    decoder->normed = new_rows(decoder, room.tokens, config->hidden);
    decoder->gated = new_rows(decoder, room.tokens, config->intermediate);
    if (room.backward) {
        decoder->d_stream = new_rows(decoder, room.tokens, config->hidden);
        decoder->d_normed = new_rows(decoder, room.tokens, config->hidden);
        decoder->d_qkv = new_rows(decoder, room.tokens, width_of(decoder, STACK_QKV));
        decoder->d_attended = new_rows(decoder, room.tokens, attended_width(config));
        decoder->d_gated = new_rows(decoder, room.tokens, config->intermediate);
        decoder->attention_scratch = new_rows(decoder, room.tokens, config->heads);
    }
    return upload_turns(decoder, room.tokens, error);
}

/* One layer at work on one batch. */
struct pass {
    const struct decoder *decoder;
    struct device *device;
    const struct decoder_config *config;
    const struct layer_weights *weights;
    const struct activations *kept;
    const struct sequences *sequences;
    int layer, rows;
    /* What attention leaves for the rest of the layer, and where the layer's output goes. */
    float *attended, *residual, *output;
};

static struct pass pass_of(const struct decoder *decoder, const struct sequences *sequences,
                           int layer)
{
    bool last = layer == decoder->weights->config.layers - 1;
    return (struct pass){decoder,
                         decoder->device,
                         &decoder->weights->config,
                         &decoder->weights->layers[layer],
                         &decoder->activations[layer],
                         sequences,
                         layer,
                         sequences->rows,
                         last ? decoder->read_attended : decoder->activations[layer].attended,
                         last ? decoder->output : decoder->stream[layer],
                         last ? decoder->output : decoder->stream[layer + 1]};
}

static bool is_last(const struct pass *p)
{
    return p->output == p->decoder->output;
}

/* The same layer from its attention's output on. */
static struct pass after_attention(const struct pass *p)
{
    struct pass rest = *p;
    rest.rows = is_last(p) ? p->sequences->read_count : p->rows;
    return rest;
}

static void take_read_rows(const struct pass *p, const float *all, float *read, int width)
{
    op_gather_rows(p->device, &(struct gather_rows){all, p->sequences->read_rows, read,
                                                    p->sequences->read_count, width});
}

/* Moves a gradient's first rows to the places of the rows that were read. The others get none. */
static void spread_read_rows(const struct pass *p, float *gradient, float *scratch, int width)
{
    size_t row_bytes = width * sizeof *gradient;
    device_copy(p->device, scratch, gradient, p->sequences->read_count * row_bytes);
    device_zero(p->device, gradient, p->rows * row_bytes);
    op_scatter_add_rows(p->device,
                        &(struct scatter_add_rows){gradient, p->sequences->read_rows, scratch,
                                                   p->sequences->read_count, width});
}

static struct lora_site site_of(const struct pass *p, enum stack stack, const float *input)
{
    return (struct lora_site){p->layer, stack, p->rows, width_of(p->decoder, stack), input};
}

/* output = residual + the stack's product and bias. `residual` may be NULL, or the output itself.
 */
static void project(const struct pass *p, enum stack stack, const float *input,
                    const float *residual, float *output)
{
    const float *bias = stack == STACK_QKV ? p->weights->qkv_bias : NULL;
    if (bias)
        op_gather_rows(p->device, &(struct gather_rows){bias, p->decoder->zeros, output, p->rows,
                                                        width_of(p->decoder, stack)});
    else if (residual && residual != output)
        device_copy(p->device, output, residual, sizeof(float) * p->rows * p->config->hidden);
    op_frozen_product(p->device, &(struct frozen_product){p->weights->stacks[stack], input, output,
                                                          p->rows, .accumulate = bias || residual,
                                                          .scratch = p->decoder->weights->scratch,
                                                          .fp8 = p->decoder->weights->fp8,
                                                          .bf16 = p->decoder->weights->bf16});
    lora_forward(p->decoder->lora, site_of(p, stack, input), output);
}

/* Only adapters read `input`. */
static void project_back(const struct pass *p, enum stack stack, const float *input,
                         const float *d_output, float *d_input)
{
    op_frozen_product(p->device, &(struct frozen_product){p->weights->stacks[stack], d_output,
                                                          d_input, p->rows, .backward = true,
                                                          .scratch = p->decoder->weights->scratch,
                                                          .fp8 = p->decoder->weights->fp8,
                                                          .bf16 = p->decoder->weights->bf16});
    lora_backward(p->decoder->lora, site_of(p, stack, input), d_output, d_input);
}

static struct rms_norm norm_before(const struct pass *p, enum stack stack)
{
    bool first = stack == STACK_QKV;
    return (struct rms_norm){first ? p->decoder->stream[p->layer] : p->kept->middle,
                             first ? p->weights->attention_gain : p->weights->feed_forward_gain,
                             p->decoder->normed,
                             p->rows,
                             p->config->hidden,
                             p->config->epsilon};
}

static void norm_and_project(const struct pass *p, enum stack stack, float *output)
{
    struct rms_norm norm = norm_before(p, stack);
    op_rms_norm(p->device, &norm);
    project(p, stack, norm.output, NULL, output);
}

static void norm_and_project_back(const struct pass *p, enum stack stack, const float *d_output)
{
    const struct decoder *d = p->decoder;
    struct rms_norm norm = norm_before(p, stack);
    if (lora_adapts(d->lora, stack))
        op_rms_norm(p->device, &norm);
    project_back(p, stack, norm.output, d_output, d->d_normed);
    op_rms_norm_backward(p->device,
                         &(struct rms_norm_backward){norm, d->d_normed, d->d_stream, NULL});
}

static struct norm_heads head_norm(const struct pass *p)
{
    return (struct norm_heads){.values = p->kept->qkv,
                               .gains = p->weights->head_gains,
                               .before = p->kept->before_norm,
                               .rows = p->rows,
                               .stride = width_of(p->decoder, STACK_QKV),
                               .heads = p->config->heads + p->config->key_heads,
                               .head_size = p->config->head_size,
                               .epsilon = p->config->epsilon};
}

static void rotate(const struct pass *p, float *qkv, bool backwards)
{
    if (p->config->changes.unrotated[p->layer])
        return;
    op_rotate_heads(p->device,
                    &(struct rotate_heads){qkv, p->sequences->positions, p->decoder->turns, p->rows,
                                           width_of(p->decoder, STACK_QKV),
                                           p->config->heads + p->config->key_heads,
                                           p->config->head_size, backwards});
}

static struct attention attention_of(const struct pass *p)
{
    return (struct attention){
        .queries = p->kept->qkv,
        .keys = p->kept->qkv + projection_of(p->config, 1).first,
        .values = p->kept->qkv + projection_of(p->config, 2).first,
        .stride = width_of(p->decoder, STACK_QKV),
        .output = p->kept->attended,
        .log_sums = p->kept->log_sums,
        .starts = p->sequences->starts,
        .sequences = p->sequences->count,
        .longest = p->sequences->longest,
        .heads = p->config->heads,
        .key_heads = p->config->key_heads,
        .head_size = p->config->head_size,
        .window = p->config->changes.ignores_window[p->layer] ? 0 : p->config->window,
        .causal = true,
        .allow_bf16 = true,
        .prefixes = p->sequences->prefixes};
}

static void gate(const struct pass *p)
{
    op_swiglu(p->device, &(struct swiglu){p->kept->gate_up, p->decoder->gated, p->rows,
                                          p->config->intermediate});
}

/* The whole layer but for its last product. */
static void compute_activations(const struct pass *p)
{
    struct attention attention = attention_of(p);
    struct norm_heads norm = head_norm(p);
    norm_and_project(p, STACK_QKV, p->kept->qkv);
    if (norm.gains)
        op_norm_heads(p->device, &norm);
    rotate(p, p->kept->qkv, false);
    op_attention(p->device, &attention);
    if (is_last(p)) {
        take_read_rows(p, p->kept->attended, p->attended, attended_width(p->config));
        take_read_rows(p, p->decoder->stream[p->layer], p->residual, p->config->hidden);
    }
    struct pass rest = after_attention(p);
    project(&rest, STACK_OUT, p->attended, p->residual, p->kept->middle);
    norm_and_project(&rest, STACK_GATE_UP, p->kept->gate_up);
}

void decoder_forward(const struct decoder *decoder, const struct sequences *sequences)
{
    for (int layer = 0; layer < decoder->weights->config.layers; layer++) {
        struct pass p = pass_of(decoder, sequences, layer);
        struct pass rest = after_attention(&p);
        compute_activations(&p);
        gate(&rest);
        project(&rest, STACK_DOWN, decoder->gated, p.kept->middle, p.output);
    }
}

static void feed_forward_back(const struct pass *p)
{
    const struct decoder *d = p->decoder;
    if (lora_adapts(d->lora, STACK_DOWN))
        gate(p);
    project_back(p, STACK_DOWN, d->gated, d->d_stream, d->d_gated);
    op_swiglu_backward(p->device, &(struct swiglu_backward){p->kept->gate_up, d->d_gated, p->rows,
                                                            p->config->intermediate});
    norm_and_project_back(p, STACK_GATE_UP, p->kept->gate_up);
}

static void attend_back(const struct pass *p)
{
    const struct decoder *d = p->decoder;
    struct attention forward = attention_of(p);
    struct pass rest = after_attention(p);
    project_back(&rest, STACK_OUT, p->attended, d->d_stream, d->d_attended);
    if (is_last(p)) {
        spread_read_rows(p, d->d_attended, d->read_attended, attended_width(p->config));
        spread_read_rows(p, d->d_stream, d->d_normed, p->config->hidden);
    }
    op_attention_backward(
        p->device, &(struct attention_backward){forward, d->d_attended, d->d_qkv,
                                                d->d_qkv + (forward.keys - forward.queries),
                                                d->d_qkv + (forward.values - forward.queries),
                                                d->attention_scratch});
    rotate(p, d->d_qkv, true);
    if (p->weights->head_gains)
        op_norm_heads_backward(p->device, &(struct norm_heads_backward){head_norm(p), d->d_qkv});
    norm_and_project_back(p, STACK_QKV, d->d_qkv);
}

void decoder_backward(const struct decoder *decoder, const struct sequences *sequences)
{
    assert(!sequences->prefixes);
    for (int layer = decoder->weights->config.layers - 1; layer >= 0; layer--) {
        struct pass p = pass_of(decoder, sequences, layer);
        struct pass rest = after_attention(&p);
        if (layer < decoder->first_kept)
            compute_activations(&p);
        feed_forward_back(&rest);
        attend_back(&p);
    }
}
