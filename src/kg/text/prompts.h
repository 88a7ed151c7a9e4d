/* Words a pair for the decoder: "Pair:", the graph's tokens, then each entity's text and a ".". */
#ifndef EROS_KG_TEXT_PROMPTS_H
#define EROS_KG_TEXT_PROMPTS_H

#include "kg/digest.h"
#include "kg/names.h"
#include "kg/pairs/pairs.h"
#include "kg/text/batch.h"
#include "kg/text/tokenizer.h"

struct prompt_settings {
    const char *entity_text; /* a file, or NULL to use the labels */
    int entity_tokens;       /* longer texts are cut */
    bool graph;
    int vocabulary; /* of the decoder */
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

/* Packs the first of `count` pairs, as many as fit `most_tokens`, into `batch`. */
int prompts_pack(struct prompts *prompts, const struct pair *pairs, size_t count, int most_tokens,
                 struct batch *batch, struct error *error);

#endif
