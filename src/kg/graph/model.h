/*
 * The graph branch: GraphSAGE on each slice of the past, a Transformer over the slices, and a head.
 * The head gives each relation a logit, and chooses how far to trust each kind of counted evidence.
 */
#ifndef EROS_KG_GRAPH_MODEL_H
#define EROS_KG_GRAPH_MODEL_H

#include "kg/graph/encoder.h"
#include "kg/graph/input.h"
#include "kg/graph/sage.h"

/* Zeroed, it is empty. It must not move once started. The device owns its arrays. */
struct graph_model {
    struct graph_shape shape;
    struct model_labels labels;
    json_object *settings; /* that it was trained with */
    struct timeline timeline;
    int32_t *domains; /* by entity */

    struct workbench bench;
    struct graph_input input; /* for scoring */
    struct sage sage;
    struct encoder encoder;
    struct linear head, trust;
    float *evidence, *trusts, *logits, *d_vectors;
};

/* Takes the dataset's labels and domains, and leaves `shape` with their numbers. */
int graph_model_take_data(struct graph_model *model, struct dataset *dataset, struct error *error);
/* Builds the network, given all of the first group of fields. */
int graph_model_start(struct graph_model *model, struct device *device, bool training,
                      struct error *error);
void graph_model_free(struct graph_model *model);

/* Queues the work that fills `logits`. */
void graph_model_forward(struct graph_model *model, const struct graph_input *input);
/*
 * From the gradient that has replaced `logits`, that of the parameters, which must have been zero.
 * Returns that of each of `sage.input_rows`.
 */
float *graph_model_backward(const struct graph_model *model, int count);

#endif
