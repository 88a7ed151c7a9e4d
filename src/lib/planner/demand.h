/* Which nodes to wake for a job: a pure function, like the choice of variant. */
#ifndef EROS_PLANNER_DEMAND_H
#define EROS_PLANNER_DEMAND_H

#include "lib/planner/planner.h"

/* What may become of a node that cannot take work now. */
enum prospect {
    PROSPECT_NONE,
    PROSPECT_WAKEABLE,
    PROSPECT_WAKING,
};

/*
 * Returns the best variant that waking could make possible, or NO_VARIANT. `prospects` has one
 * entry for each node of the snapshot; a set of wakeable ones that suffices, and has none to spare,
 * is changed to waking.
 */
int plan_wakes(const struct variants *variants, const struct placement *placement,
               const struct snapshot *snapshot, enum prospect *prospects);

#endif
