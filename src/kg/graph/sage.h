/*
 * From entities' embeddings to a pair's tokens, by two layers of GraphSAGE. Each stage multiplies
 * its table by the sampler's matrix, and writes its nodes into the table of the next.
 */
#ifndef EROS_KG_GRAPH_SAGE_H
#define EROS_KG_GRAPH_SAGE_H

#include "kg/graph/layers.h"
#include "kg/graph/sampler.h"
#include "kg/graph/uploads.h"

/* The backward pass replaces each array by its gradient. */
struct sage_stage {
    size_t own; /* the parameters that head the table */
    struct linear join;
    struct sparse_matrix matrix;
    float *table, *sums, *joined;
};

struct sage {
    struct graph_shape shape;
    struct tensor embeddings; /* of the entities, and last a stranger's */
    int32_t *input_rows;      /* of `embeddings` */
    struct sage_stage stages[STAGE_COUNT];
};

void sage_start(struct sage *sage, struct workbench *bench, const struct sampler *sampler);

/* The sample must be on the device before sage_forward. */
void sage_add_uploads(struct sage *sage, const struct sampler *sampler, struct uploads *uploads);
void sage_forward(const struct sage *sage, const struct workbench *bench, float *tokens);
/* Returns the gradient of each of `input_rows`. */
float *sage_backward(const struct sage *sage, const struct workbench *bench, const float *d_tokens);

static inline int sage_input_count(const struct sage *sage)
{
    return sage->stages[STAGE_INPUT].matrix.rows;
}

#endif
