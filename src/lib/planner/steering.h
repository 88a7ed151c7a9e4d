/*
 * Steering: which nodes a job should avoid, so that it starts where its data lies. Like the choice
 * of variant, this is a pure function of the snapshot.
 *
 * Of the nodes that could take the job, those that hold its checkpoint are picked first. The rest
 * are picked by weight, and among equals those that hold its inputs. All others are avoided.
 * If no holder could take the job, none is avoided, so a job never waits for a busy holder.
 */
#ifndef EROS_PLANNER_STEERING_H
#define EROS_PLANNER_STEERING_H

#include "lib/planner/planner.h"

/* The lists are comma-separated, and may be NULL. */
struct steering {
    const char *work_holders; /* best first */
    const char *input_holders;
    bool starts_later; /* so it does not matter which nodes are busy now */
};

/* Empty if no holder can take the job, or if the job could go nowhere else. */
struct nodeset steering_nodes_to_avoid(const struct steering *steering, const struct shape *shape,
                                       const struct placement *placement,
                                       const struct snapshot *snapshot);

#endif
