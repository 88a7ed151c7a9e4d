#include "cli/fit/estimate.h"

#include <math.h>

#define FLOAT 4.0
#define HALF 2.0
#define NF4_BYTES (0.5 + FLOAT / 64) /* a scale for each block of 64 */
/* An FP32 value, its gradient and Adam's two moments. */
#define TRAINED_BYTES (4 * FLOAT)
#define LOGIT_ROWS 128.0 /* the loss takes this many tokens at a time */
#define PIPELINE_CARDS_MAX 1024

/* What the fullest card holds. */
struct share {
    double layers;
    double width;  /* its part of each layer's matrices */
    double tables; /* embeddings and output heads */
    double passes; /* under way at once */
};

static struct share share_of(const struct task *task, enum layout layout, int cards)
{
    const struct model *model = &task->model;
    double tables = model->tied ? 1 : 2;
    if (layout == LAYOUT_PIPELINE)
        return (struct share){ceil(model->layers / cards), 1, 1, cards};
    if (layout == LAYOUT_TENSOR)
        return (struct share){model->layers, 1.0 / cards, tables / cards, 1};
    return (struct share){model->layers, 1, tables, 1};
}

static double weight_bytes(const struct task *task, struct share share)
{
    double in_table = task->precision == PRECISION_32 ? FLOAT : HALF;
    double in_layer = task->precision == PRECISION_4 ? NF4_BYTES : in_table;
    return share.layers * share.width * model_layer_weights(&task->model) * in_layer +
           share.tables * model_table_weights(&task->model) * in_table;
}

/* Full training in 16 bits holds 16-bit gradients, so both precisions come to 16 bytes a weight. */
static double training_bytes(const struct task *task, struct share share)
{
    const struct model *model = &task->model;
    double adapter =
        task->rank * (2 * model->hidden + model_query_width(model) + model_key_width(model));
    if (task->mode == MODE_FULL)
        return weight_bytes(task, share) * (task->precision == PRECISION_32 ? 3 : 7);
    return task->mode == MODE_LORA ? share.layers * adapter * TRAINED_BYTES : 0;
}

static double stream_bytes(const struct task *task)
{
    return task->tokens * task->model.hidden * FLOAT;
}

/* What one layer's backward pass needs of its forward pass. */
static double layer_activation_bytes(const struct task *task, struct share share)
{
    const struct model *model = &task->model;
    double inner = 2 * (model_query_width(model) + model_key_width(model) + model->intermediate);
    return task->tokens * inner * share.width * FLOAT + stream_bytes(task);
}

/* Besides the layer at work. */
static double kept_layers(const struct task *task, struct share share)
{
    return fmin(floor(KEPT_BYTES / layer_activation_bytes(task, share)),
                share.layers * share.passes - 1);
}

static double activation_bytes(const struct task *task, struct share share)
{
    const struct model *model = &task->model;
    double layer = layer_activation_bytes(task, share), inner = model->intermediate * share.width;
    double expanded_matrix = 2 * inner * (model->hidden + task->tokens) * HALF;
    double at_work = layer + stream_bytes(task) + task->tokens * inner * FLOAT + expanded_matrix;
    if (task->mode == MODE_INFERENCE)
        return at_work + model->vocabulary * FLOAT;
    double inputs = share.layers * share.passes * stream_bytes(task), gradients = layer;
    double logits = fmin(task->tokens, LOGIT_ROWS) * model->vocabulary * FLOAT;
    return at_work + inputs + kept_layers(task, share) * layer + gradients + logits;
}

/* How often a layer's forward pass runs, on average. */
static double forward_runs(const struct task *task, struct share share)
{
    return task->mode == MODE_INFERENCE
               ? 1
               : 2 - (kept_layers(task, share) + 1) / (share.layers * share.passes);
}

/* The longer of a card's arithmetic and its memory traffic, for some layers and the head or not. */
static double roofline_seconds(const struct task *task, const struct hardware *hardware,
                               struct share share, double layers, bool with_head)
{
    const struct model *model = &task->model;
    bool training = task->mode != MODE_INFERENCE;
    /* Going back, a product is done for its input's gradient, and again for its own. */
    double backward = training + (task->mode == MODE_FULL), forward = forward_runs(task, share);
    double products = 2 * model_layer_weights(model) * task->tokens * (forward + backward);
    double attention = 2 * model_query_width(model) * task->tokens * task->tokens *
                       (forward + (training ? 2.5 : 0));
    double head = 2 * model_table_weights(model) * (training ? task->tokens * (1 + backward) : 1);
    double operations = share.width * (layers * (products + attention) + with_head * head);

    struct share read = {layers, share.width, with_head * share.width, 1};
    double bytes = weight_bytes(task, read) * (forward + backward) + 2 * training_bytes(task, read);
    double speed = hardware->operations_per_second / (task->precision == PRECISION_32 ? 2 : 1);
    return fmax(operations / speed, bytes / hardware->memory_bytes_per_second);
}

/* To send a part of the tokens' hidden states one way, in 16 bits unless all is in 32. */
static double crossing_seconds(const struct task *task, const struct hardware *hardware,
                               double part)
{
    double bytes = part * stream_bytes(task) / (task->precision == PRECISION_32 ? 1 : 2);
    return hardware->link_bytes_per_second > 0
               ? bytes / hardware->link_bytes_per_second + hardware->round_trip_seconds / 2
               : NAN;
}

static void time_pipeline(struct estimate *estimate, const struct task *task,
                          const struct hardware *hardware, struct share share)
{
    double crossing = crossing_seconds(task, hardware, 1);
    double stage = roofline_seconds(task, hardware, share, share.layers, true);
    estimate->link_seconds =
        (hardware->cards - 1) * crossing * (task->mode == MODE_INFERENCE ? 1 : 2);
    estimate->pass_seconds =
        roofline_seconds(task, hardware, share, task->model.layers, true) + estimate->link_seconds;
    /* Only as many passes are under way as there are cards, so a slow link leaves cards idle. */
    estimate->steady_seconds =
        isnan(crossing) ? NAN : fmax(fmax(stage, crossing), estimate->pass_seconds / share.passes);
}

/* A layer sums across the cards twice each time that it runs, in a ring. Nothing overlaps that. */
static double ring_seconds(const struct task *task, const struct hardware *hardware,
                           struct share share)
{
    double sums = 2 * share.layers * (forward_runs(task, share) + (task->mode != MODE_INFERENCE));
    return sums * 2 * (hardware->cards - 1) * crossing_seconds(task, hardware, share.width);
}

static bool can_divide(const struct task *task, enum layout layout, int cards)
{
    if (layout == LAYOUT_TENSOR)
        return fmod(task->model.key_heads, cards) == 0;
    return layout != LAYOUT_PIPELINE || cards <= task->model.layers;
}

struct estimate estimate_layout(const struct task *task, const struct hardware *hardware,
                                enum layout layout)
{
    struct share share = share_of(task, layout, hardware->cards);
    struct estimate estimate = {.possible = can_divide(task, layout, hardware->cards),
                                .weight_bytes = weight_bytes(task, share),
                                .training_bytes = training_bytes(task, share),
                                .activation_bytes = activation_bytes(task, share)};
    estimate.total_bytes =
        estimate.weight_bytes + estimate.training_bytes + estimate.activation_bytes + CONTEXT_BYTES;
    estimate.fits = estimate.possible && estimate.total_bytes <= hardware->card_bytes;
    if (layout == LAYOUT_PIPELINE) {
        time_pipeline(&estimate, task, hardware, share);
        return estimate;
    }
    estimate.link_seconds = layout == LAYOUT_TENSOR ? ring_seconds(task, hardware, share) : 0;
    estimate.pass_seconds = estimate.steady_seconds =
        roofline_seconds(task, hardware, share, share.layers, true) + estimate.link_seconds;
    return estimate;
}

enum layout choose_layout(const struct estimate estimates[LAYOUT_COUNT])
{
    const struct estimate *pipeline = &estimates[LAYOUT_PIPELINE];
    const struct estimate *tensor = &estimates[LAYOUT_TENSOR];
    if (estimates[LAYOUT_ONE_CARD].fits)
        return LAYOUT_ONE_CARD;
    if (tensor->fits && (!pipeline->fits || tensor->steady_seconds < pipeline->steady_seconds))
        return LAYOUT_TENSOR;
    return pipeline->fits ? LAYOUT_PIPELINE : LAYOUT_NONE;
}

int fewest_cards(const struct task *task, struct hardware hardware)
{
    double most = fmin(task->model.layers, PIPELINE_CARDS_MAX);
    for (hardware.cards = 2; hardware.cards <= most; hardware.cards++)
        if (estimate_layout(task, &hardware, LAYOUT_PIPELINE).fits)
            return hardware.cards;
    return 0;
}
