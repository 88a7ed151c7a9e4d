/*
 * Judges one variant against the nodes of a snapshot. It tries each way to lay the variant out:
 * each partition, each number of nodes, and each option of a constraint such as [A|B]. The best
 * verdict counts. It is NOW if usable nodes suffice, LATER if the known hardware would, and else
 * NEVER.
 */
#ifndef EROS_PLANNER_MATCH_H
#define EROS_PLANNER_MATCH_H

#include "lib/planner/planner.h"

#define NEEDS_MAX 4

enum verdict {
    NEVER,
    LATER,
    NOW,
};

/* The ways in which the nodes' owners could make a variant possible. */
struct needs {
    int count;
    struct need items[NEEDS_MAX];
};

/* Start with it zeroed. */
struct finding {
    char reason[PLAN_REASON_SIZE]; /* unless the verdict is NOW */
    struct nodeset group;          /* where a variant that needs links may run */
    struct nodeset at_hand;        /* the nodes among which Slurm may choose, even if too few */
    int unmeasured[2];             /* as in struct plan */
    bool meets_crowding;           /* a node would do, but for its crowded card */
    struct needs *needs;           /* added to, if given */
};

enum verdict judge_variant(struct finding *finding, const struct shape *shape,
                           const struct placement *placement, const struct snapshot *snapshot);

/* For a variant that cannot run now. */
void list_needs(struct needs *needs, const struct shape *shape, const struct placement *placement,
                const struct snapshot *snapshot);

#endif
