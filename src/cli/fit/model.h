/* The sizes of a dense decoder with a gated feed-forward block, from Hugging Face's config.json. */
#ifndef EROS_CLI_FIT_MODEL_H
#define EROS_CLI_FIT_MODEL_H

#include <stdbool.h>

#include "lib/base/json.h"

/* Doubles, since they only enter products that outgrow an int. */
struct model {
    double vocabulary, layers, hidden, intermediate;
    double heads, key_heads, head_size;
    bool tied; /* the output head is the embedding */
};

/* `path` is the file or its folder. The caller releases `config`, also after a failure. */
int model_load(struct model *model, json_object **config, const char *path, struct error *error);

double model_query_width(const struct model *model);
double model_key_width(const struct model *model);
/* Of one layer's matrices; of the embedding; of all. Gains and biases are too few to count. */
double model_layer_weights(const struct model *model);
double model_table_weights(const struct model *model);
double model_weights(const struct model *model);

#endif
