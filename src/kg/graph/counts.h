/*
 * Counts how often a pair, its subject and its object have had each relation, as evidence for the
 * network's head. The network samples only a few edges, so it would miss a rare relation that
 * counting finds. Each value is the logarithm of how much more often than usual the relation
 * occurs. Most are zero, so they are kept as sparse rows.
 */
#ifndef EROS_KG_GRAPH_COUNTS_H
#define EROS_KG_GRAPH_COUNTS_H

#include "kg/graph/timeline.h"

/* Each has a value for every relation. Those that come in twos are outgoing, then incoming. */
enum evidence {
    EVIDENCE_FREQUENCY,
    EVIDENCE_PAIR,
    EVIDENCE_RECENT_PAIR = EVIDENCE_PAIR + 2,
    EVIDENCE_SUBJECT = EVIDENCE_RECENT_PAIR + 2,
    EVIDENCE_OBJECT = EVIDENCE_SUBJECT + 2,
    EVIDENCE_COUNT = EVIDENCE_OBJECT + 2,
};

/* The frequencies are the same for all pairs. Most of the other values are zero. */
enum {
    SPARSE_EVIDENCE = EVIDENCE_COUNT - EVIDENCE_PAIR
};

struct pair_evidence {
    float *frequencies;        /* for each relation */
    struct sparse_matrix rows; /* SPARSE_EVIDENCE for each pair; the columns are relations */
};

/* The most entries that one pair's rows can have. */
size_t counts_most_evidence(int relations);

/* `scratch` is [SPARSE_EVIDENCE, relations], and is zero before and after. */
void counts_give_evidence(const struct timeline *timeline, struct past past,
                          const struct pair *pairs, int count, float *scratch,
                          struct pair_evidence *evidence);

/* Each relation's share of the latest `limit` triples, and of one more for each relation. */
void counts_find_frequencies(const struct timeline *timeline, struct past past, int limit,
                             float *frequencies);
/* Adds the latest `limit` edges to `counts`, which has an entry for each kind. */
void counts_add_kinds(struct edges edges, int limit, float *counts);

#endif
