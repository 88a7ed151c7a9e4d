/* Low-rank adapters: a chosen projection W acts as W + alpha / rank * B * A. */
#ifndef EROS_KG_TEXT_LORA_H
#define EROS_KG_TEXT_LORA_H

#include "kg/parameters.h"
#include "kg/text/weights.h"
#include "lib/base/json.h"

struct lora_settings {
    int rank; /* 0 for no adapters */
    double alpha;
    bool targets[PROJECTION_COUNT];
};

/* Reads a list such as "q_proj,v_proj", or "all-linear". */
int lora_choose_targets(struct lora_settings *settings, const char *list, struct error *error);

/* PEFT's adapter_config.json. */
json_object *lora_describe(const struct lora_settings *settings, const char *base_model);
int lora_read_description(struct lora_settings *settings, json_object *description,
                          struct error *error);

struct lora {
    struct lora_settings settings;
    struct device *device;
    const struct parameters *parameters;
    struct projection projections[PROJECTION_COUNT];
    struct {
        size_t a, b;
    } offsets[MOST_LAYERS][PROJECTION_COUNT];
    float *narrow; /* [tokens, rank] */
};

/* Adds the matrices to `parameters`, under the names that PEFT gives them. */
void lora_create(struct lora *lora, const struct lora_settings *settings, struct device *device,
                 const struct decoder_config *config, struct parameters *parameters, int tokens);

/* One stack's product over `rows` rows. */
struct lora_site {
    int layer;
    enum stack stack;
    int rows, outputs;
    const float *input;
};

bool lora_adapts(const struct lora *lora, enum stack stack);

/* These add to `output`, to `d_input` and to the parameters' gradients. */
void lora_forward(const struct lora *lora, struct lora_site site, float *output);
void lora_backward(const struct lora *lora, struct lora_site site, const float *d_output,
                   float *d_input);

#endif
