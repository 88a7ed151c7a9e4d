/* Ordered pairs of entities: what a hypothesis is about. */
#ifndef EROS_KG_PAIRS_PAIRS_H
#define EROS_KG_PAIRS_PAIRS_H

#include "kg/dataset.h"

struct pair {
    int32_t subject, object;
};

/* Zeroed, it is empty. */
struct pairs {
    struct pair *items;
    size_t count;
    /* Only from pairs_of_triples: pair i has relations[starts[i]] up to starts[i + 1], ascending.
     */
    int32_t *starts, *relations;
};

void pairs_free(struct pairs *pairs);

/* The distinct pairs in order of id, each with its distinct relations. */
int pairs_of_triples(struct pairs *pairs, const struct triples *triples, struct error *error);

/* Keeps a fixed random choice of at most `limit` of what pairs_of_triples gave, still in order. */
void pairs_thin(struct pairs *pairs, size_t limit);

#endif
