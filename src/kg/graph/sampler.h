/*
 * Samples the neighbourhoods of a batch of pairs, as one sparse matrix for each stage.
 *
 * It works backwards from the tokens. Writing a stage's matrix lists the nodes that it needs from
 * the stage before, each once however many pairs need it. A row holds the weights of a mean over
 * embeddings and neighbours, so one sparse product does all of a stage's gathering.
 */
#ifndef EROS_KG_GRAPH_SAMPLER_H
#define EROS_KG_GRAPH_SAMPLER_H

#include "kg/graph/shape.h"
#include "kg/graph/timeline.h"

struct node {
    int32_t entity, slice;
};

struct sampled_stage {
    struct sparse_matrix matrix; /* on the host; its columns are rows of the stage's table */
    size_t most_nodes, most_entries;
    struct node *nodes;
    int node_count;
    int32_t *numbers; /* by slice and entity: the node's number plus one, or 0 */
};

/* Zeroed, it is empty. */
struct sampler {
    struct graph_shape shape;
    const struct timeline *timeline;
    const int32_t *domains; /* by entity */
    struct sampled_stage stages[STAGE_COUNT];
    /* The embedding of each input node: its entity's, or past the last entity, a stranger's. */
    int32_t *embeddings;
};

struct sampling {
    struct past past;
    uint64_t seed;    /* with the node, it decides a node's sample, whatever else the batch holds */
    double strangers; /* the share of entities that lose their own embedding */
};

int sampler_start(struct sampler *sampler, const struct graph_shape *shape,
                  const struct timeline *timeline, const int32_t *domains, struct error *error);
void sampler_free(struct sampler *sampler);

void sampler_draw(struct sampler *sampler, const struct sampling *sampling,
                  const struct pair *pairs, int count);

#endif
