/*
 * Ranks a pair's relations by counting alone. These are the baselines that the network has to beat,
 * and one of them has a share in its answers. Their constants did best on the validation splits of
 * ICEWS14, umls and WN18RR.
 */
#ifndef EROS_KG_GRAPH_BASELINES_H
#define EROS_KG_GRAPH_BASELINES_H

#include "kg/graph/timeline.h"

enum baseline {
    BASELINE_FREQUENCY,
    BASELINE_PAIR_HISTORY,
    BASELINE_MIXED,
    BASELINE_SHARE_PRODUCT,
    BASELINE_PAIR_RULES,
    BASELINE_COUNT,
};

extern const char *const baseline_names[BASELINE_COUNT];

/* What to count. Zeroed, it can be freed. */
struct counter {
    const struct timeline *timeline;
    struct past past;
    bool recur;     /* whether a pair can have a relation again */
    int most_edges; /* the latest of an entity's or a pair's that count */

    float *frequencies; /* by relation */
};

/* Given the first group of fields. */
int counter_start(struct counter *counter, struct error *error);
void counter_free(struct counter *counter);

/* Fills [count, relations] with positive weights, to which probabilities are proportional. */
int baseline_weigh(const struct counter *counter, enum baseline baseline, const struct pair *pairs,
                   size_t count, float *weights, struct error *error);

#endif
