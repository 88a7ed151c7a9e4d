/*
 * One step of ComplEx: cross-entropy over reciprocal triples, an N3 penalty, and Adagrad.
 *
 * Without negatives, each query is set against every entity, so every row has a gradient and the
 * whole table is updated. With them, a batch shares one sample of entities. A step then touches
 * only the rows that it names, and its cost does not grow with the graph.
 */
#ifndef EROS_KG_COMPLEX_TRAINER_H
#define EROS_KG_COMPLEX_TRAINER_H

#include "kg/complex/feed.h"
#include "kg/complex/model.h"
#include "kg/training.h"

struct complex_settings {
    int rank, epochs, batch, seed;
    int steps;     /* at most, or 0 */
    int negatives; /* 0 scores every entity */
    double rate, penalty;
    bool bf16; /* see struct contrast */
};

/* Zeroed, it can be freed. Its device memory goes when the device is closed. */
struct complex_trainer {
    struct complex_model *model;
    struct complex_settings settings;
    struct complex_feed feed;
    struct complex_batch batch;
    struct replay full_step, short_step;              /* an epoch's last batch may be smaller */
    struct tensor entity_sums, relation_sums, losses; /* with the model, all that a resume needs */
    struct tensor saved[5];

    float *queries, *d_queries, *scores;
    float *d_rows; /* of the batch's subjects, objects and negatives, in that order */
    float *d_relations;
    int32_t *claims;
    float *d_entities;        /* only without negatives */
    float *negatives, *pulls; /* only with them */
};

/* Also tells `training` how to run it. */
int complex_trainer_start(struct complex_trainer *trainer, struct complex_model *model,
                          const struct complex_settings *settings, const struct triples *triples,
                          struct training *training, struct error *error);
void complex_trainer_free(struct complex_trainer *trainer);

#endif
