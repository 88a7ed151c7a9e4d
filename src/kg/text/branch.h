/*
 * All that the text branch needs on one node: a device, the graph branch, the prompts and the
 * network. It starts in two steps, since the graph model says how to read the data and the data
 * give the network its size. Only then is it known whether both branches fit the device. If they
 * do not, a leader gives the graph branch to one of its workers.
 */
#ifndef EROS_KG_TEXT_BRANCH_H
#define EROS_KG_TEXT_BRANCH_H

#include "kg/compute.h"
#include "kg/model_folder.h"
#include "kg/text/graph_access.h"
#include "kg/text/graph_feed.h"
#include "kg/text/mix.h"
#include "kg/text/network.h"
#include "kg/text/prompts.h"

enum {
    TEXT_TOKENS = 1024
};

/* For a trained model, `bits` and `entity_tokens` left zero are those that it was trained with. */
struct text_options {
    const char *base;
    struct table_file entity_text;
    int bits, tokens, entity_tokens;
    bool fp8;
    const char *precision;
    struct compute_options compute;
};

#define TEXT_OPTIONS(options)                                                                      \
    OPTION_INTEGER("bits", &(options)->bits, 4, 16, "4 quantises the weights; 16 leaves them"),    \
        OPTION_FLAG("fp8", &(options)->fp8, "a card multiplies in FP8: faster, and less exact"),   \
        OPTION_TEXT("precision", "bf16|fp32", &(options)->precision,                               \
                    "of the CPU's products, if it has BF16 (fp32); a card's are BF16"),            \
        OPTION_INTEGER("tokens", &(options)->tokens, 8, BATCH_MOST_TOKENS,                         \
                       "in one pass; more take more memory"),                                      \
        COMPUTE_OPTIONS(&(options)->compute)

/* Zeroed, it holds nothing to free. */
struct text_branch {
    struct text_options options;
    struct device *device;
    struct model_labels labels;
    enum prompt_version version;
    struct graph_branch *graph; /* or NULL */
    struct team *team;          /* or NULL */
    struct graph_feed feed;
    struct prompts prompts;
    struct batch *batch;
    struct network *network;
    char base_digest[DIGEST_TEXT_SIZE];
    struct tensor mix; /* on the device, for saving */
    float *mix_weights;
    json_object *settings; /* of a trained model */
    bool succeeded;        /* tells a remote graph branch how the work ended */
};

void text_branch_free(struct text_branch *branch);

/* Fails if there is a graph branch and it was trained on other data. */
int text_branch_check_data(const struct text_branch *branch, const struct dataset *dataset,
                           struct error *error);

/* With `options` set, opens the device and the graph branch. */
int text_branch_open(struct text_branch *branch, const struct graph_access *access,
                     struct error *error);

/* Then, with `labels` and `version` set, loads the base model. `device` may change. */
int text_branch_start(struct text_branch *branch, const struct lora_settings *lora, bool training,
                      struct error *error);

/*
 * Makes `batch` of as many of the pairs as fit one pass, and returns their number or -1. More fit
 * if the pairs of a subject are neighbours.
 */
int text_branch_pack(struct text_branch *branch, const struct pair *pairs, size_t count,
                     struct error *error);

/* Reads `batch`, with the graph branch's vectors for it, into [pairs, relations] on the host. */
int text_branch_read(struct text_branch *branch, const float *vectors, float *logits,
                     struct error *error);

#endif
