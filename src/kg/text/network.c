#include "kg/text/network.h"

#include <errno.h>

#include "kg/compute.h"
#include "kg/memory.h"
#include "lib/base/text.h"

/* cuBLAS takes workspace, and loads its kernels, at first use. */
static const size_t library_reserve = (size_t)128 << 20;

void release_network(struct network **network)
{
    if (*network)
        parameters_free(&(*network)->parameters);
    free(*network);
    *network = NULL;
}

/* With only the head to train, no gradient need pass through the decoder. */
static bool trains_through_decoder(const struct network_plan *plan)
{
    return plan->training && (plan->lora.rank || plan->graph_width);
}

static void add_parameters(struct network *n)
{
    const struct network_plan *plan = &n->plan;
    size_t hidden = plan->config.hidden;
    lora_create(&n->lora, &plan->lora, n->device, &plan->config, &n->parameters, plan->tokens);
    n->adapter_count = n->parameters.count;
    n->head = parameters_add(&n->parameters, "head.weight", plan->relations, hidden, 0);
    n->bias = parameters_add(&n->parameters, "head.bias", plan->relations, 0, 0);
    if (plan->graph_width)
        n->graph_projection = parameters_add(&n->parameters, "graph_projection.weight",
                                             GRAPH_TOKENS * hidden, plan->graph_width, 0);
}

static float *new_per_pair(const struct network *n, size_t floats)
{
    return device_alloc(n->device, BATCH_MOST_PAIRS, floats * sizeof(float));
}

static void allocate_head(struct network *n)
{
    size_t hidden = n->plan.config.hidden;
    float ones[BATCH_MOST_PAIRS];
    for (size_t i = 0; i < COUNT_OF(ones); i++)
        ones[i] = 1;
    n->ones = device_clone(n->device, ones, COUNT_OF(ones), sizeof *ones);
    n->batch = DEVICE_NEW(n->device, struct batch, 1);
    n->vectors = new_per_pair(n, n->plan.graph_width);
    n->graph_tokens = new_per_pair(n, GRAPH_TOKENS * hidden);
    n->hidden = new_per_pair(n, 2 * hidden);
    n->logits = new_per_pair(n, n->plan.relations);
    if (n->plan.training)
        n->d_hidden = new_per_pair(n, 2 * hidden);
}

static int allocate(struct network *n, const struct network_plan *plan, struct device *device,
                    struct error *error)
{
    if (!n || !device)
        return fail_memory(error);
    n->plan = *plan;
    n->device = device;
    weights_allocate(&n->weights, device, &plan->config, plan->stored, plan->four_bits, plan->fp8,
                     plan->tokens);
    n->weights.bf16 = plan->bf16 && device_kind(device) == DEVICE_CPU && device_has_bf16(device);
    add_parameters(n);
    allocate_head(n);
    struct decoder_room room = {plan->tokens, 2 * BATCH_MOST_PAIRS, trains_through_decoder(plan),
                                plan->kept_bytes};
    if (parameters_allocate(&n->parameters, device, plan->training, error) < 0 ||
        decoder_create(&n->decoder, device, &n->weights, &n->lora, room, error) < 0)
        return -1;
    return compute_check(device, error);
}

int network_measure(const struct network_plan *plan, size_t *bytes, struct error *error)
{
    AUTO_DEVICE struct device *counter = device_open(DEVICE_PLAN, 1);
    AUTO_NETWORK struct network *network = NEW(struct network, 1, error);
    if (allocate(network, plan, counter, error) < 0)
        return -1;
    *bytes = device_peak_bytes(counter);
    return 0;
}

int network_inspect(struct network_plan *plan, const char *folder, struct error *error)
{
    if (decoder_config_load(&plan->config, folder, error) < 0)
        return -1;
    return weights_stored_format(&plan->config, folder, &plan->stored, error);
}

int network_check_fit(const struct network_plan *plan, const char *folder, struct device *device,
                      struct error *error)
{
    struct network_plan smaller = *plan;
    smaller.four_bits = true;
    size_t needed, at_four_bits, spare = device_spare_bytes(device);
    if (compute_check(device, error) < 0 || network_measure(plan, &needed, error) < 0)
        return -1;
    if (needed + library_reserve <= spare)
        return 0;
    if (network_measure(&smaller, &at_four_bits, error) < 0)
        return -1;
    error_set(error, ENOMEM, "%s needs %.2f GB to %s %d tokens at a time, and %s has %.2f GB free",
              folder, (double)(needed + library_reserve) / 1e9,
              plan->training ? "train on" : "read", plan->tokens, device_name(device),
              (double)spare / 1e9);
    if (!plan->four_bits)
        TEXT_APPEND(error->text, "; with --bits 4 it needs %.2f GB",
                    (double)(at_four_bits + library_reserve) / 1e9);
    return -1;
}

struct network *network_load(const struct network_plan *plan, const char *folder,
                             struct device *device, struct error *error)
{
    if (plan->fp8 && weights_check_fp8(&plan->config, device, error) < 0)
        return NULL;
    struct network *network = NEW(struct network, 1, error);
    if (network_check_fit(plan, folder, device, error) < 0 ||
        allocate(network, plan, device, error) < 0 ||
        weights_load(&network->weights, device, folder, error) < 0)
        release_network(&network);
    return network;
}

#define UPLOAD_FIELD(n, batch, field, count)                                                       \
    device_upload((n)->device, (n)->batch->field, (batch)->field, sizeof *(batch)->field *(count))

static void embed(struct network *n, const struct batch *batch, const float *vectors)
{
    int hidden = n->plan.config.hidden, width = n->plan.graph_width;
    UPLOAD_FIELD(n, batch, ids, batch->rows);
    UPLOAD_FIELD(n, batch, positions, batch->rows);
    UPLOAD_FIELD(n, batch, starts, batch->pairs + 1);
    UPLOAD_FIELD(n, batch, marker_rows, batch->pairs);
    n->sequences = (struct sequences){.starts = n->batch->starts,
                                      .positions = n->batch->positions,
                                      .count = batch->pairs,
                                      .longest = batch->longest,
                                      .rows = batch->rows,
                                      .read_rows = n->batch->marker_rows[0],
                                      .read_count = 2 * batch->pairs};
    if (batch->has_prefixes) {
        UPLOAD_FIELD(n, batch, prefixes, batch->pairs);
        n->sequences.prefixes = n->batch->prefixes;
    }
    op_frozen_rows(n->device, &(struct frozen_rows){n->weights.embedding, n->batch->ids,
                                                    n->decoder.stream[0], batch->rows});
    if (!width)
        return;
    UPLOAD_FIELD(n, batch, graph_rows, batch->pairs);
    device_upload(n->device, n->vectors, vectors, sizeof *vectors * batch->pairs * width);
    op_matmul(n->device, &(struct matmul){n->vectors, n->parameters.values + n->graph_projection,
                                          n->graph_tokens, batch->pairs, GRAPH_TOKENS * hidden,
                                          width, .transpose_b = true});
    op_scatter_add_rows(n->device, &(struct scatter_add_rows){
                                       n->decoder.stream[0], n->batch->graph_rows[0],
                                       n->graph_tokens, GRAPH_TOKENS * batch->pairs, hidden});
}

static struct rms_norm final_norm(const struct network *n)
{
    return (struct rms_norm){n->decoder.output,      n->weights.final_gain, n->hidden,
                             2 * n->sequences.count, n->plan.config.hidden, n->plan.config.epsilon};
}

void network_forward(struct network *n, const struct batch *batch, const float *vectors)
{
    int hidden = n->plan.config.hidden, pairs = batch->pairs, relations = n->plan.relations;
    const float *values = n->parameters.values;
    embed(n, batch, vectors);
    decoder_forward(&n->decoder, &n->sequences);
    struct rms_norm norm = final_norm(n);
    op_rms_norm(n->device, &norm);
    op_matmul(n->device,
              &(struct matmul){n->ones, values + n->bias, n->logits, pairs, relations, .k = 1});
    for (size_t marker = 0; marker < 2; marker++)
        op_matmul(n->device,
                  &(struct matmul){n->hidden + marker * hidden, values + n->head, n->logits, pairs,
                                   relations, hidden, .transpose_b = true, .accumulate = true,
                                   .scale = 0.5f, .a_stride = 2 * hidden});
}

static void head_backward(const struct network *n)
{
    int hidden = n->plan.config.hidden, pairs = n->sequences.count, relations = n->plan.relations;
    float *gradients = n->parameters.gradients;
    op_matmul(n->device, &(struct matmul){n->ones, n->logits, gradients + n->bias, 1, relations,
                                          pairs, .accumulate = true});
    for (size_t marker = 0; marker < 2; marker++) {
        op_matmul(n->device,
                  &(struct matmul){n->logits, n->hidden + marker * hidden, gradients + n->head,
                                   relations, hidden, pairs, .transpose_a = true,
                                   .accumulate = true, .scale = 0.5f, .b_stride = 2 * hidden});
        op_matmul(n->device, &(struct matmul){n->logits, n->parameters.values + n->head,
                                              n->d_hidden + marker * hidden, pairs, hidden,
                                              relations, .scale = 0.5f, .c_stride = 2 * hidden});
    }
}

void network_backward(const struct network *n)
{
    int hidden = n->plan.config.hidden, pairs = n->sequences.count;
    head_backward(n);
    if (!trains_through_decoder(&n->plan))
        return;
    float *d_stream = n->decoder.d_stream;
    device_zero(n->device, d_stream, sizeof(float) * 2 * pairs * hidden);
    op_rms_norm_backward(n->device,
                         &(struct rms_norm_backward){final_norm(n), n->d_hidden, d_stream, NULL});
    decoder_backward(&n->decoder, &n->sequences);
    if (!n->plan.graph_width)
        return;
    op_gather_rows(n->device, &(struct gather_rows){d_stream, n->batch->graph_rows[0],
                                                    n->graph_tokens, GRAPH_TOKENS * pairs, hidden});
    op_matmul(n->device, &(struct matmul){n->graph_tokens, n->vectors,
                                          n->parameters.gradients + n->graph_projection,
                                          GRAPH_TOKENS * hidden, n->plan.graph_width, pairs,
                                          .transpose_a = true, .accumulate = true});
}
