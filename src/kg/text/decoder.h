/* The layers of a decoder, forward and backward, over sequences packed into one batch. */
#ifndef EROS_KG_TEXT_DECODER_H
#define EROS_KG_TEXT_DECODER_H

#include "kg/text/lora.h"

/* What a layer's backward pass needs of its forward pass, besides the input. */
struct activations {
    float *qkv, *attended, *log_sums, *middle, *gate_up;
    float *before_norm; /* queries and keys, if their heads are normalised */
};

/* Device arrays that say where each row stands. */
struct sequences {
    const int32_t *starts, *positions;
    int count, longest, rows;
    /* The rows whose output is wanted. The last layer leaves the others once it has attended. */
    const int32_t *read_rows;
    int read_count;
    const struct attention_prefix *prefixes; /* or NULL, as a backward pass needs */
};

/* The device owns the arrays. */
struct decoder {
    struct device *device;
    const struct weights *weights;
    const struct lora *lora;
    const float *turns;
    const int32_t *zeros; /* one for each token, to copy a bias to every row */
    /* Each layer's input. Without a backward pass they are one. */
    float *stream[MOST_LAYERS];
    /* These hold the rows that are read: the last layer's attention, and its output. */
    float *read_attended, *output;
    /* Layers up to `first_kept` share their activations, and compute them again going back. */
    struct activations activations[MOST_LAYERS];
    int first_kept;
    float *normed, *gated;
    float *d_stream, *d_normed, *d_qkv, *d_attended, *d_gated, *attention_scratch;
};

struct decoder_room {
    int tokens, read_rows;
    bool backward;
    size_t kept_bytes; /* for activations that then need not be computed again */
};

int decoder_create(struct decoder *decoder, struct device *device, const struct weights *weights,
                   const struct lora *lora, struct decoder_room room, struct error *error);

/* From embeddings in stream[0] to `output`, which still wants the final norm. */
void decoder_forward(const struct decoder *decoder, const struct sequences *sequences);

/* Turns d_stream from the gradient of `output` into that of stream[0], and adds to the
 * adapters' gradients. It uses up the forward pass. */
void decoder_backward(const struct decoder *decoder, const struct sequences *sequences);

#endif
