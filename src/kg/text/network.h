/* The text branch's network: prompts and graph vectors in, one logit for each relation out. */
#ifndef EROS_KG_TEXT_NETWORK_H
#define EROS_KG_TEXT_NETWORK_H

#include "kg/text/batch.h"
#include "kg/text/decoder.h"

struct network_plan {
    struct decoder_config config;
    enum frozen_format stored;
    struct lora_settings lora;
    int relations;
    int graph_width; /* of the graph branch's vector for a pair, or 0 without one */
    int tokens;      /* in one batch */
    bool four_bits, fp8, bf16, training;
    size_t kept_bytes; /* see decoder_room */
};

/* Enough for every layer of a small model, and two more layers of a 7B one at 1,024 tokens. */
#define NETWORK_KEPT_BYTES ((size_t)768 << 20)

/* The device owns the arrays. */
struct network {
    struct network_plan plan;
    struct device *device;
    struct weights weights;
    struct parameters parameters; /* the adapters, then the rest */
    int adapter_count;
    size_t head, bias, graph_projection;
    struct lora lora;
    struct decoder decoder;
    struct sequences sequences;
    struct batch *batch;
    float *ones, *vectors, *graph_tokens, *hidden, *d_hidden;
    float *logits; /* [pairs, relations] */
};

#define AUTO_NETWORK AUTO(release_network)
void release_network(struct network **network);

/* What network_load would allocate, found by making the same calls on a device that only counts. */
int network_measure(const struct network_plan *plan, size_t *bytes, struct error *error);

/* Fills in the plan's `config` and `stored` from a model's folder. */
int network_inspect(struct network_plan *plan, const char *folder, struct error *error);

/* Fails with the code ENOMEM if the device lacks the room. `folder` is for the message. */
int network_check_fit(const struct network_plan *plan, const char *folder, struct device *device,
                      struct error *error);

/* Checks the fit before it reads any weight. The parameters start as zeros. */
struct network *network_load(const struct network_plan *plan, const char *folder,
                             struct device *device, struct error *error);

/* Leaves the logits on the device. `vectors` is [pairs, graph_width] on the host. */
void network_forward(struct network *network, const struct batch *batch, const float *vectors);

/* Adds to the parameters' gradients, once a loss has replaced the logits by their gradient. */
void network_backward(const struct network *network);

#endif
