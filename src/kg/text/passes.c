#include "kg/text/passes.h"

#include <math.h>
#include <string.h>

#include "kg/memory.h"
#include "kg/team/messages.h"

/* Followed on the way out by the pairs and their vectors, and on the way back by the logits. */
struct pass_header {
    uint64_t number;
    uint32_t pairs, was_idle;
};

static int digest_parameters(const struct text_branch *branch, char text[DIGEST_TEXT_SIZE],
                             struct error *error)
{
    const struct network *network = branch->network;
    size_t floats = network->parameters.floats;
    AUTO_FREE float *values = NEW(float, floats, error);
    if (!values)
        return -1;
    device_download(branch->device, values, network->parameters.values, floats * sizeof *values);
    if (compute_check(branch->device, error) < 0)
        return -1;
    EVP_MD_CTX *digest = digest_start();
    digest_add(&digest, values, floats * sizeof *values);
    digest_add(&digest, &network->plan.lora.alpha, sizeof network->plan.lora.alpha);
    for (int i = 0; i < network->parameters.count; i++)
        digest_add_text(&digest, network->parameters.list[i].name);
    return digest_finish(digest, text, error);
}

static int digest_labels(const struct vocabulary *entities, char text[DIGEST_TEXT_SIZE],
                         struct error *error)
{
    EVP_MD_CTX *digest = digest_start();
    for (int id = 0; id < entities->count; id++)
        digest_add_text(&digest, entities->labels[id]);
    return digest_finish(digest, text, error);
}

json_object *passes_describe(const struct text_branch *branch, struct error *error)
{
    char parameters[DIGEST_TEXT_SIZE], labels[DIGEST_TEXT_SIZE];
    if (digest_parameters(branch, parameters, error) < 0 ||
        digest_labels(&branch->labels.entities, labels, error) < 0)
        return NULL;
    json_object *settings = json_object_new_object();
    json_set_text(settings, "base model", branch->base_digest);
    json_set_text(settings, "text model", parameters);
    json_set_text(settings, "entities", labels);
    json_set_text(settings, "texts", branch->prompts.digest);
    json_set_integer(settings, "prompt", branch->version);
    json_set_text(settings, "kind of device", compute_kind_name(branch->device));
    json_set_integer(settings, "--entity-tokens", branch->options.entity_tokens);
    json_set_integer(settings, "--tokens", branch->options.tokens);
    json_set_integer(settings, "--bits", branch->options.bits);
    json_set_flag(settings, "--fp8", branch->options.fp8);
    json_set_text(settings, "--precision", branch->network->weights.bf16 ? "bf16" : "fp32");
    return settings;
}

static size_t vector_bytes(const struct text_branch *branch, size_t pairs)
{
    return pairs * branch->network->plan.graph_width * sizeof(float);
}

static size_t question_bytes(const struct text_branch *branch, size_t pairs)
{
    return sizeof(struct pass_header) + pairs * sizeof(struct pair) + vector_bytes(branch, pairs);
}

static size_t answer_bytes(const struct text_branch *branch, size_t pairs)
{
    return sizeof(struct pass_header) + pairs * branch->labels.relations.count * sizeof(float);
}

int pass_send(struct link *worker, const struct text_branch *branch, struct pass_label label,
              const struct pair *pairs, const float *vectors, struct error *error)
{
    size_t size = question_bytes(branch, label.pairs);
    AUTO_FREE struct pass_header *header = memory_new(size, 1, error);
    if (!header)
        return -1;
    *header = (struct pass_header){.number = label.number, .pairs = label.pairs};
    char *after_pairs = mempcpy(header + 1, pairs, label.pairs * sizeof *pairs);
    memcpy(after_pairs, vectors, vector_bytes(branch, label.pairs));
    return link_send(worker, MESSAGE_PASS, header, size, error);
}

int pass_read_answer(const struct message *message, const struct text_branch *branch,
                     struct pass_label label, struct pass_answer *answer, struct error *error)
{
    const struct pass_header *header = (const void *)message->bytes;
    if (message->kind != MESSAGE_LOGITS || message->size != answer_bytes(branch, label.pairs) ||
        header->number != label.number || header->pairs != label.pairs || header->was_idle > 1)
        return fail(error, "it sent something that is not the answer to its next pass");
    *answer = (struct pass_answer){(const float *)(header + 1), header->was_idle};
    for (size_t i = 0; i < (size_t)label.pairs * branch->labels.relations.count; i++)
        if (!isfinite(answer->logits[i]))
            return fail(error, "it gave scores that are not numbers");
    return 0;
}

int pass_read_question(const struct message *message, const struct text_branch *branch,
                       struct pass_question *question, struct error *error)
{
    const struct pass_header *header = (const void *)message->bytes;
    if (message->kind != MESSAGE_PASS || message->size < sizeof *header || header->pairs < 1 ||
        header->pairs > BATCH_MOST_PAIRS || message->size != question_bytes(branch, header->pairs))
        return fail(error, "the leader sent something that is not a pass for this model");
    const struct pair *pairs = (const struct pair *)(header + 1);
    if (!pairs_are_within(pairs, header->pairs, branch->labels.entities.count))
        return fail(error, "the leader asked about an entity that this model lacks");
    *question = (struct pass_question){
        {header->number, header->pairs}, pairs, (const float *)(pairs + header->pairs)};
    return 0;
}

int pass_answer_next(struct link *leader, struct text_branch *branch, struct error *error)
{
    AUTO_FREE struct message *message = NULL;
    bool was_idle = link_poll(leader, 0, &message, error) == 0;
    if (was_idle)
        message = link_receive(leader, error);
    struct pass_question asked;
    if (!message || pass_read_question(message, branch, &asked, error) < 0)
        return -1;
    int count = text_branch_pack(branch, asked.pairs, asked.label.pairs, error);
    if (count < 0)
        return -1;
    if (count != (int)asked.label.pairs)
        return fail(error, "the leader sent more pairs than fit one pass");
    size_t size = answer_bytes(branch, count);
    AUTO_FREE struct pass_header *answer = memory_new(size, 1, error);
    if (!answer)
        return -1;
    *answer = (struct pass_header){asked.label.number, asked.label.pairs, was_idle};
    if (text_branch_read(branch, asked.vectors, (float *)(answer + 1), error) < 0 ||
        link_send(leader, MESSAGE_LOGITS, answer, size, error) < 0)
        return -1;
    return count;
}
