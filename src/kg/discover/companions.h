/*
 * Counts which relations go with each kind of edge on one pair, as hosting a visit goes with being
 * visited. The perceptron has an embedding for each kind, but sees too few examples to learn this
 * for every two of them. Counting uses every pair of the past.
 */
#ifndef EROS_KG_DISCOVER_COMPANIONS_H
#define EROS_KG_DISCOVER_COMPANIONS_H

#include <stdint.h>

#include "lib/base/error.h"

enum {
    /* The table grows with the square of this. A graph with more does without. */
    COMPANIONS_MOST_RELATIONS = 1024,
    COMPANIONS_MOST_KINDS = 64 /* of one pair, since the time grows with their square */
};

struct companion_count {
    float pairs;
    float weight; /* a pair of n kinds counts 1 / n, since one that has everything says little */
};

/* Zeroed, it is empty. */
struct companions {
    int relations;
    struct companion_count *together; /* [kind, relation] */
    struct companion_count *totals;   /* by kind: its pairs, and the sum of its row's weights */
};

int companions_start(struct companions *companions, int relations, struct error *error);
void companions_free(struct companions *companions);

/* Counts one pair's distinct kinds. */
void companions_add(struct companions *companions, const int32_t *kinds, int count);

/* What a pair's edges say of one relation. */
struct implication {
    /* The highest share, of the pairs with one of its kinds, that have the relation. */
    float surest;
    float lift; /* how much more often than usual the relation goes with its edges */
};

/* `edges` has the pair's by kind, the old ones counting less. The other two are by relation. */
void companions_imply(const struct companions *companions, const float *edges,
                      const float *frequencies, struct implication *implications);

#endif
