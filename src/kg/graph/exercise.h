/*
 * What a training step learns from: a cut-off, and pairs with the relations that came after it.
 * That is a test in small, made inside the training split. Each step draws a new cut-off, so the
 * network meets many pasts, and never sees the triples that it is asked about.
 */
#ifndef EROS_KG_GRAPH_EXERCISE_H
#define EROS_KG_GRAPH_EXERCISE_H

#include "kg/graph/timeline.h"
#include "kg/random.h"

/* A pair's targets are the drawn triple's and those of its first 1,024 edges, so that a busy pair
 * costs no more than others. */
enum {
    EXERCISE_MOST_TARGETS = 1025
};

struct exercise {
    struct past past;
    struct stretch future; /* of training triples, and about as long as the validation split */
};

/* Without times, the future is a stretch of the shuffled triples, and the past is all the others.
 */
struct exercise exercise_draw(const struct timeline *timeline, struct random *random);

/* Draws one of the future's distinct pairs. Its relations there share a row of zeroed `targets`. */
struct pair exercise_draw_pair(const struct timeline *timeline, const struct exercise *exercise,
                               struct random *random, float *targets);

#endif
