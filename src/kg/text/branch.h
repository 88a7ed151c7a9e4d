/* The text branch at work: pairs in, and its own, the graph branch's and the fused scores out. */
#ifndef EROS_KG_TEXT_BRANCH_H
#define EROS_KG_TEXT_BRANCH_H

#include "kg/compute.h"
#include "kg/model_folder.h"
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
    struct compute_options compute;
};

#define TEXT_OPTIONS(options)                                                                      \
    OPTION_INTEGER("bits", &(options)->bits, 4, 16, "4 quantises the weights; 16 leaves them"),    \
        OPTION_FLAG("fp8", &(options)->fp8, "a card multiplies in FP8: faster, and less exact"),   \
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

/* With `options`, `device`, `labels`, `version` and `graph` set, loads the base model. */
int text_branch_start(struct text_branch *branch, const struct lora_settings *lora, bool training,
                      struct error *error);

/*
 * Scores as many of the feed's next pairs as fit one pass, and returns their number or -1. It
 * fills `text` and, with a graph branch, `graph`, from row `first` on. More fit if the pairs of a
 * subject are neighbours.
 */
int text_branch_score(struct text_branch *branch, const struct pair *pairs, size_t count,
                      const struct branch_scores *scores, size_t first, struct error *error);

#endif
