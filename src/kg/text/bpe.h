/* The "model" section of tokenizer.json: byte-pair encoding of one word. */
#ifndef EROS_KG_TEXT_BPE_H
#define EROS_KG_TEXT_BPE_H

#include <stdint.h>

#include "lib/base/json.h"

struct tokens {
    int32_t *ids; /* for the owner to free */
    size_t count;
};

int tokens_add(struct tokens *tokens, int32_t id, struct error *error);

struct bpe;

struct bpe *bpe_create(json_object *model, struct error *error);
void bpe_destroy(struct bpe *bpe);

/* Appends the tokens of a word in valid UTF-8. */
int bpe_encode(const struct bpe *bpe, const char *text, struct tokens *tokens, struct error *error);

#endif
