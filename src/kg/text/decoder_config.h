/* The shape of a Llama or Mistral decoder, from config.json. */
#ifndef EROS_KG_TEXT_DECODER_CONFIG_H
#define EROS_KG_TEXT_DECODER_CONFIG_H

#include "kernels/ops/attention.h"
#include "lib/base/error.h"

enum {
    MOST_LAYERS = 256
};

struct decoder_config {
    int vocabulary, layers, hidden, intermediate;
    int heads, key_heads, head_size;
    int positions;
    int window; /* a token sees this many, itself included; 0 for all */
    float epsilon;
    float frequencies[ATTENTION_LARGEST_HEAD / 2]; /* radians a position, for each rotated pair */
};

/* Refuses, by name, whatever the decoder would not compute as transformers does. */
int decoder_config_load(struct decoder_config *config, const char *folder, struct error *error);

#endif
