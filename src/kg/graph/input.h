/*
 * All that the network reads about a batch of pairs: the sampled neighbourhoods and the counted
 * evidence. An input is drawn on the host, and owns all that it writes, so several threads can each
 * draw one.
 */
#ifndef EROS_KG_GRAPH_INPUT_H
#define EROS_KG_GRAPH_INPUT_H

#include "kg/graph/counts.h"
#include "kg/graph/sampler.h"

/* Zeroed, it is empty. */
struct graph_input {
    struct sampler sampler;
    struct pair_evidence evidence;
    float *scratch;
    int count;
};

int graph_input_start(struct graph_input *input, const struct graph_shape *shape,
                      const struct timeline *timeline, const int32_t *domains, struct error *error);
void graph_input_free(struct graph_input *input);

/* For at most `shape.batch` pairs. */
void graph_input_draw(struct graph_input *input, const struct sampling *sampling,
                      const struct pair *pairs, int count);

#endif
