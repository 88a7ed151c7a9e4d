/*
 * The graph branch: GraphSAGE on each slice of the past, a Transformer over the slices, and a head.
 * The head gives each relation a logit, and chooses how far to trust each kind of counted evidence.
 */
#ifndef EROS_KG_GRAPH_MODEL_H
#define EROS_KG_GRAPH_MODEL_H

#include "kg/graph/encoder.h"
#include "kg/graph/input.h"
#include "kg/graph/ranking.h"
#include "kg/graph/sage.h"

/* Zeroed, it is empty. It must not move once started. The device owns its arrays. */
struct graph_model {
    struct graph_shape shape;
    struct model_labels labels;
    json_object *settings; /* that it was trained with */
    struct timeline timeline;
    int32_t *domains;                /* by entity */
    struct vocabulary domain_labels; /* empty if it was loaded */
    struct ranking ranking;

    struct workbench bench;
    struct graph_input input; /* for scoring */
    struct sage sage;
    struct encoder encoder;
    struct linear head, trust;
    struct pair_evidence evidence;
    float *trusts, *logits, *d_vectors;
};

/* Takes the dataset's labels and domains, and leaves `shape` with their numbers. */
int graph_model_take_data(struct graph_model *model, struct dataset *dataset, struct error *error);
/* Builds the network, given all of the first group of fields. */
int graph_model_start(struct graph_model *model, struct device *device, bool training,
                      struct error *error);
void graph_model_free(struct graph_model *model);

/*
 * A pass has two halves. The sizes in GraphSAGE's half change with the sample. Those from the
 * tokens on depend only on the number of pairs, so that half can be replayed.
 */

/* Sends the input to the device, with the caller's own `uploads`, and queues GraphSAGE. */
void graph_model_make_tokens(struct graph_model *model, const struct graph_input *input,
                             struct uploads *uploads);
/* Queues the work that fills `logits`. */
void graph_model_score_tokens(const struct graph_model *model, int count);
/* Both halves. */
void graph_model_forward(struct graph_model *model, const struct graph_input *input);
/*
 * Takes the gradient that has replaced `logits` back to `encoder.d_tokens`, where sage_backward
 * goes on. The parameters' gradients must have been zero.
 */
void graph_model_back_to_tokens(const struct graph_model *model, int count);

#endif
