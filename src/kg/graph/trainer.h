/*
 * One training step of the graph branch. AdamW trains the network. The entities' embeddings are
 * many and a step reads few, so Adagrad updates only the rows that it read.
 *
 * Sampling is work for the host, so the threads draw the next few batches at once. A batch depends
 * only on the seed and its step, so the number of threads changes no sample.
 */
#ifndef EROS_KG_GRAPH_TRAINER_H
#define EROS_KG_GRAPH_TRAINER_H

#include "kg/graph/model.h"
#include "kg/training.h"

struct graph_schedule {
    int epochs, seed;
    double rate, entity_rate, decay, dropout;
};

enum graph_state {
    STATE_LOSSES,
    STATE_VALUES,
    STATE_MEANS,
    STATE_VARIANCES,
    STATE_ENTITIES,
    STATE_ENTITY_SUMS,
    STATE_COUNT,
};

enum {
    GRAPH_MOST_DRAWN = 8
};

struct graph_batch {
    struct graph_input input;
    struct pair *pairs;
    struct sparse_matrix targets; /* a row for each pair */
    float *shares;                /* one of those rows in full, while it is drawn */
};

/* Zeroed, it is empty. */
struct graph_trainer {
    struct graph_model *model;
    struct graph_schedule schedule;
    struct training training;
    struct tensor state[STATE_COUNT];
    /* A batch depends only on its step, so each thread draws one of the next few. */
    struct graph_batch batches[GRAPH_MOST_DRAWN];
    int batch_count;
    int64_t drawn_end; /* the step after those that `batches` hold */
    struct sparse_matrix sparse_targets;
    float *targets;
    struct replay from_tokens;
    int32_t *claims;
};

/* Resumes from the checkpoint, or gives the model its first values. */
int graph_trainer_start(struct graph_trainer *trainer, struct graph_model *model,
                        const struct graph_schedule *schedule, struct checkpoint *checkpoint,
                        struct error *error);
int graph_trainer_run(struct graph_trainer *trainer, struct error *error);
void graph_trainer_free(struct graph_trainer *trainer);

#endif
