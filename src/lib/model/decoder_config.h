/*
 * The decoders that eros-kg computes, from config.json. All are Llama with a few changes: Mistral
 * has a sliding window, Qwen2 has biases, Qwen3 normalises each head, and SmolLM3 leaves some
 * layers without positions. Whatever would not be computed as transformers does is refused by name.
 * eros fit asks the same reader whether eros-kg can run a model.
 */
#ifndef EROS_MODEL_DECODER_CONFIG_H
#define EROS_MODEL_DECODER_CONFIG_H

#include "lib/base/json.h"

enum {
    MOST_LAYERS = 256,
    DECODER_LARGEST_HEAD = 128,
    DECODER_MOST_TOKENS = 16384, /* in a pass */
    LORA_LARGEST_RANK = 256,
};

/* All false for Llama and Mistral. */
struct decoder_changes {
    bool has_biases;   /* on queries, keys and values */
    bool normed_heads; /* of queries and keys, before they are rotated */
    bool unrotated[MOST_LAYERS];
    bool ignores_window[MOST_LAYERS];
};

/* Stored models know their base by a digest of these bytes, so no field may move. */
struct decoder_config {
    int vocabulary, layers, hidden, intermediate;
    int heads, key_heads, head_size;
    int positions;
    int window; /* a token sees this many, itself included; 0 for all */
    float epsilon;
    float frequencies[DECODER_LARGEST_HEAD / 2]; /* radians a position, for each rotated pair */
    struct decoder_changes changes;
};

int decoder_config_read(struct decoder_config *config, json_object *json, struct error *error);
int decoder_config_load(struct decoder_config *config, const char *folder, struct error *error);

/* How many of its first bytes that digest covers: `changes` only if there are any. */
size_t decoder_config_digested_size(const struct decoder_config *config);

#endif
