/* A decoder's frozen weights on a device. */
#ifndef EROS_KG_TEXT_WEIGHTS_H
#define EROS_KG_TEXT_WEIGHTS_H

#include "kernels/ops.h"
#include "kg/digest.h"
#include "lib/model/decoder_config.h"

/* Projections of one input are stacked, so that one product serves them all. */
enum stack {
    STACK_QKV,
    STACK_OUT,
    STACK_GATE_UP,
    STACK_DOWN,
    STACK_COUNT,
};

enum {
    PROJECTION_COUNT = 7
};

/* One of a layer's linear modules: rows `first` and on of a stack. */
struct projection {
    const char *block, *name; /* "self_attn", "q_proj" */
    enum stack stack;
    int first, rows, columns;
};

struct projection projection_of(const struct decoder_config *config, int index);

struct layer_weights {
    struct frozen stacks[STACK_COUNT];
    float *attention_gain, *feed_forward_gain;
    /* NULL in a model without them. */
    float *qkv_bias;
    float *head_gains; /* for each head of the queries, then of the keys */
};

struct weights {
    struct decoder_config config;
    struct frozen embedding;
    struct layer_weights layers[MOST_LAYERS];
    float *final_gain;
    char digest[DIGEST_TEXT_SIZE]; /* of the start of every tensor: enough to tell models apart */
    bool fp8;                      /* whether products are in FP8 */
    bool bf16;                     /* whether the CPU's are in BF16 */
    void *scratch;                 /* for products, and for a matrix on its way to 4 bits */
};

/* The format of the matrices in a model's folder. */
int weights_stored_format(const struct decoder_config *config, const char *folder,
                          enum frozen_format *stored, struct error *error);

/* Fails unless this device can multiply by this model's matrices in FP8. */
int weights_check_fp8(const struct decoder_config *config, const struct device *device,
                      struct error *error);

/* Makes room for the weights, and for products of up to `tokens` rows. The device owns it. */
void weights_allocate(struct weights *weights, struct device *device,
                      const struct decoder_config *config, enum frozen_format stored,
                      bool four_bits, bool fp8, int tokens);

int weights_load(struct weights *weights, struct device *device, const char *folder,
                 struct error *error);

#endif
