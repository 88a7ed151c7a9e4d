/*
 * A pre-norm Transformer over each pair's tokens: a class token, and one for each slice of the
 * past. Attention stays within a pair. The class token becomes the pair's vector, and nothing else
 * is read at the end, so the last feed-forward half runs on class tokens alone.
 */
#ifndef EROS_KG_GRAPH_ENCODER_H
#define EROS_KG_GRAPH_ENCODER_H

#include "kg/graph/layers.h"
#include "kg/graph/shape.h"

enum {
    ENCODER_BLOCKS = 2
};

/* Each half of a block keeps its input, and what its backward pass needs. */
struct attention_half {
    struct norm norm;
    struct linear project, output;
    float *input, *normed, *projected, *attended, *log_sums;
};

struct feed_forward_half {
    struct norm norm;
    struct linear expand, contract;
    float *input, *normed, *expanded, *gated;
};

struct encoder {
    int width, length;
    struct attention_half attention[ENCODER_BLOCKS];
    struct feed_forward_half feed_forward[ENCODER_BLOCKS];
    struct norm norm;
    int32_t *starts;         /* of each pair's tokens, which is the row of its class token */
    float *tokens, *vectors; /* the input and the output */
    float *mixed, *classes;  /* the tokens after the last attention; class tokens before the norm */
    float *d_tokens, *d_classes, *d_attended, *d_projected, *scratch;
};

void encoder_start(struct encoder *encoder, struct workbench *bench,
                   const struct graph_shape *shape);

/* From `tokens` to `vectors`. */
void encoder_forward(const struct encoder *encoder, const struct workbench *bench, int pairs);
/* Fills `d_tokens`. */
void encoder_backward(const struct encoder *encoder, const struct workbench *bench, int pairs,
                      const float *d_vectors);

#endif
