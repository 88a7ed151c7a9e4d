/* What counting the past says of a pair: as evidence for the network, and as baselines to beat. */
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

enum baseline {
    BASELINE_FREQUENCY,
    BASELINE_PAIR_HISTORY,
    BASELINE_MIXED,
    BASELINE_COUNT,
};

extern const char *const baseline_names[BASELINE_COUNT];

/* Fills [pairs->count, relations]. */
int counts_score(const struct timeline *timeline, struct past past, enum baseline baseline,
                 const struct pairs *pairs, float *scores, struct error *error);

#endif
