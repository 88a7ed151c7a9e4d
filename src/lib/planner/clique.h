/* Finds nodes of which every two have a link that is good enough for a variant. */
#ifndef EROS_PLANNER_CLIQUE_H
#define EROS_PLANNER_CLIQUE_H

#include "lib/job/constraint.h"

/* Searches for one variant. Together they get a fixed number of steps, and then find nothing. */
struct clique_query {
    const struct shape *shape;
    const struct match *match; /* of its constraint */
    const struct snapshot *snapshot;
    int steps;
};

/*
 * Widens the first group that meets the need for as long as another node is linked to all of it, so
 * that Slurm keeps a choice.
 */
bool clique_find(struct nodeset *group, const struct need *need, struct clique_query *query);

/*
 * Says why there is none, unless the steps are spent. If measuring a link could change that,
 * `unmeasured` gets its two ends.
 */
void clique_explain(char *reason, size_t size, int unmeasured[2], const struct need *need,
                    struct clique_query *query);

#endif
