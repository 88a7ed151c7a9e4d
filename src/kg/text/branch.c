#include "kg/text/branch.h"

#include <errno.h>

#include "kg/memory.h"
#include "kg/team/team.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

void text_branch_free(struct text_branch *branch)
{
    if (branch->graph)
        branch->graph->close(branch->graph, branch->succeeded);
    graph_feed_free(&branch->feed);
    prompts_free(&branch->prompts);
    release_network(&branch->network);
    model_labels_free(&branch->labels);
    free(branch->batch);
    free(branch->mix_weights);
    json_object_put(branch->settings);
    release_device(&branch->device);
}

int text_branch_check_data(const struct text_branch *branch, const struct dataset *dataset,
                           struct error *error)
{
    if (branch->graph && !text_equal(branch->graph->identity.data, dataset->digest))
        return fail(error,
                    "the graph model was trained on other --data, or on another split of it");
    return 0;
}

static int open_prompts(struct text_branch *branch, const struct decoder_config *config,
                        struct error *error)
{
    const struct text_options *options = &branch->options;
    struct prompt_settings settings = {options->entity_text, options->entity_tokens,
                                       branch->graph != NULL, config->vocabulary, branch->version};
    if (prompts_open(&branch->prompts, &settings, options->base, &branch->labels.entities, error) <
        0)
        return -1;
    int longest = prompts_longest(&branch->prompts);
    if (longest > config->positions)
        return fail_usage(error,
                          "with --entity-tokens %d a prompt has up to %d tokens, and %s reads %d",
                          options->entity_tokens, longest, options->base, config->positions);
    if (longest > options->tokens)
        return fail_usage(
            error, "with --entity-tokens %d a prompt has up to %d tokens, more than --tokens %d",
            options->entity_tokens, longest, options->tokens);
    return 0;
}

/* Each node may have a copy of its own, and any of these three changes the scores. */
static int identify_base(struct text_branch *branch, struct error *error)
{
    const struct weights *weights = &branch->network->weights;
    EVP_MD_CTX *digest = digest_start();
    digest_add_text(&digest, weights->digest);
    digest_add(&digest, &weights->config, decoder_config_digested_size(&weights->config));
    digest_add_text(&digest, tokenizer_description(branch->prompts.tokenizer));
    return digest_finish(digest, branch->base_digest, error);
}

static bool graph_identity_equal(const struct graph_identity *a, const struct graph_identity *b)
{
    return text_equal(a->model, b->model) && a->width == b->width && a->entities == b->entities &&
           a->relations == b->relations;
}

/* `error` comes with the reason. Pointers to the graph branch stay valid. */
static int move_graph(struct text_branch *branch, struct error *error)
{
    log_line("this node cannot hold both branches, so a worker takes the graph branch: %s",
             error->text);
    *error = (struct error){0};
    struct graph_branch *remote = team_give_graph(branch->team, error), *graph = branch->graph;
    if (!remote)
        return -1;
    if (graph) {
        struct graph_branch local = *graph;
        *graph = *remote;
        *remote = local;
        remote->close(remote, true);
        if (!graph_identity_equal(&graph->identity, &local.identity))
            return fail(error, "the graph node has another graph model than this node");
    } else {
        branch->graph = remote;
    }
    /* The device owns what the graph branch had allocated, and remembers a failure to. */
    release_device(&branch->device);
    branch->device = compute_open(&branch->options.compute, error);
    return branch->device ? 0 : -1;
}

int text_branch_open(struct text_branch *branch, const struct graph_access *access,
                     struct error *error)
{
    branch->team = access->team;
    if (!(branch->device = compute_open(&branch->options.compute, error)))
        return -1;
    if (access->open(access, branch->device, &branch->graph, error) == 0)
        return 0;
    /* Another node can help if this device is too small, but not if the model is damaged. */
    if (device_fault(branch->device) && team_can_take_graph(branch->team))
        return move_graph(branch, error);
    return -1;
}

/* The workers are called before any weight is read, so that all nodes load at the same time. */
static int divide_work(struct text_branch *branch, const struct network_plan *plan,
                       struct error *error)
{
    if (!branch->team || team_is_worker(branch->team))
        return 0;
    if (team_can_take_graph(branch->team) &&
        network_check_fit(plan, branch->options.base, branch->device, error) < 0 &&
        (error->code != ENOMEM || move_graph(branch, error) < 0))
        return -1;
    return team_call(branch->team, branch->graph ? &branch->graph->identity : NULL,
                     (int)branch->version, error);
}

int text_branch_start(struct text_branch *branch, const struct lora_settings *lora, bool training,
                      struct error *error)
{
    const struct text_options *options = &branch->options;
    if (options->bits != 4 && options->bits != 16)
        return fail_usage(error, "--bits takes 4 or 16, not %d", options->bits);
    struct network_plan plan = {.lora = *lora,
                                .relations = branch->labels.relations.count,
                                .graph_width = branch->graph ? branch->graph->identity.width : 0,
                                .tokens = options->tokens,
                                .four_bits = options->bits == 4,
                                .fp8 = options->fp8,
                                .training = training,
                                .kept_bytes = NETWORK_KEPT_BYTES};
    if (compute_parse_precision(options->precision, &plan.bf16, error) < 0)
        return -1;
    if (network_inspect(&plan, options->base, error) < 0 ||
        open_prompts(branch, &plan.config, error) < 0 || divide_work(branch, &plan, error) < 0 ||
        graph_feed_open(&branch->feed, branch->graph, BATCH_MOST_PAIRS, error) < 0 ||
        !(branch->batch = NEW(struct batch, 1, error)) ||
        !(branch->mix_weights = NEW(float, plan.relations, error)) ||
        !(branch->network = network_load(&plan, options->base, branch->device, error)) ||
        identify_base(branch, error) < 0)
        return -1;
    branch->mix = tensor_new(branch->device, "mix", plan.relations, 0);
    log_line("text branch on %s: %d layers of %s in %.2f GB", device_name(branch->device),
             plan.config.layers, options->base, (double)device_bytes(branch->device) / 1e9);
    return compute_check(branch->device, error);
}

int text_branch_pack(struct text_branch *branch, const struct pair *pairs, size_t count,
                     struct error *error)
{
    if (prompts_pack(&branch->prompts, pairs, count, branch->options.tokens, PACK_SHARED,
                     branch->batch, error) < 0)
        return -1;
    return branch->batch->pairs;
}

int text_branch_read(struct text_branch *branch, const float *vectors, float *logits,
                     struct error *error)
{
    network_forward(branch->network, branch->batch, vectors);
    device_download(branch->device, logits, branch->network->logits,
                    sizeof *logits * branch->batch->pairs * branch->labels.relations.count);
    return compute_check(branch->device, error);
}
