/*
 * What to do for a job that waits because other jobs fill the nodes: which to wake for it, and
 * which to keep for it. Like the choice of variant, these are pure functions.
 */
#ifndef EROS_PLANNER_ROOM_H
#define EROS_PLANNER_ROOM_H

#include "lib/planner/demand.h"

enum room {
    ROOM_NONE,
    ROOM_WAKING,
    ROOM_NOW,
};

/*
 * Finds the job room among nodes that are on or waking, or else changes to waking the fewest
 * wakeable ones that give it some. It takes that room in `snapshot`, for the sake of the next job.
 */
enum room room_wake(const struct shape *shape, const struct placement *placement,
                    struct snapshot *snapshot, enum prospect *prospects);

/*
 * Call this for each waiting job, in Slurm's order, until it returns true. The snapshot's nodes
 * have only the use by jobs whose end is out of Slurm's sight, and `ends` has the last such end on
 * each. If those are in the way of a job of several nodes, `kept` gets the nodes that it can have
 * soonest. Any other job adds the nodes that it could use to `claimed`, which are never kept.
 */
bool room_keep(struct nodeset *kept, struct nodeset *claimed, const struct shape *shape,
               const struct placement *placement, const struct snapshot *snapshot,
               const int64_t *ends);

#endif
