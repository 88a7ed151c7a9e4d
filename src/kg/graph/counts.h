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

/* Fills [count, EVIDENCE_COUNT, relations]. */
void counts_give_evidence(const struct timeline *timeline, struct past past,
                          const struct pair *pairs, int count, float *evidence);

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
