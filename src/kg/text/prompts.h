/*
 * Words a pair for the decoder:
 *
 *     "Pair:"  the subject's text  "."  the graph's tokens  the object's text  "."
 *
 * Nothing up to the first "." depends on the object, so the pairs of one subject can share it.
 */
#ifndef EROS_KG_TEXT_PROMPTS_H
#define EROS_KG_TEXT_PROMPTS_H

#include "kg/digest.h"
#include "kg/names.h"
#include "kg/pairs/pairs.h"
#include "kg/text/batch.h"
#include "kg/text/tokenizer.h"

/* A model knows only the order that it was trained on, so this is the format version of its folder
 * and of its checkpoints. Without a graph branch the two are the same. */
enum prompt_version {
    PROMPT_GRAPH_FIRST = 1, /* the graph's tokens follow "Pair:" */
    PROMPT_SUBJECT_FIRST = 2,
    PROMPT_NEWEST = PROMPT_SUBJECT_FIRST
};

struct prompt_settings {
    struct table_file entity_text; /* without a path, labels are read */
    int entity_tokens;             /* longer texts are cut */
    bool graph;
    int vocabulary; /* of the decoder */
    enum prompt_version version;
};

/* Zeroed, it holds nothing to free. */
struct prompts {
    struct prompt_settings settings;
    struct tokenizer *tokenizer;
    const struct vocabulary *entities;
    struct names names;
    char digest[DIGEST_TEXT_SIZE]; /* of the texts */
    struct tokens opening, marker;
    struct tokens *of_entity; /* each made at first use */
};

int prompts_open(struct prompts *prompts, const struct prompt_settings *settings,
                 const char *base_folder, const struct vocabulary *entities, struct error *error);
void prompts_free(struct prompts *prompts);

int prompts_longest(const struct prompts *prompts);

/* Whether the pairs of one subject begin alike. */
bool prompts_can_share(const struct prompts *prompts);

enum packing {
    PACK_WHOLE, /* as a backward pass needs them */
    PACK_SHARED /* neighbours with one subject share its rows, if they can */
};

/* Packs the first of `count` pairs, as many as fit `most_tokens`, into `batch`. */
int prompts_pack(struct prompts *prompts, const struct pair *pairs, size_t count, int most_tokens,
                 enum packing packing, struct batch *batch, struct error *error);

#endif
