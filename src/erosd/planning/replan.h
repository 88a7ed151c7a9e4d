/*
 * Slurm holds a job in one shape, but our jobs have several variants, and which is best changes as
 * nodes come and go. So each round the planner is asked about every pending job of ours, and a job
 * whose answer has changed is updated in place. It keeps its id and its place in the queue.
 *
 * A job that no variant suits is parked: its start time is set far ahead, so that it keeps no other
 * job off an idle node. A hold would do the same, but could not be told from the user's. The steps
 * before this one prepare its inputs: the snapshot (snapshots.h), the site's rules (policy.h) and
 * the wakes (wake_for_jobs.h). The decisions themselves are in replan_rules.h.
 */
#ifndef EROS_EROSD_PLANNING_REPLAN_H
#define EROS_EROSD_PLANNING_REPLAN_H

#include "erosd/state/controller.h"

/* Gives each of our pending jobs the shape of its best variant and steers it, or makes it wait. */
/* A step of the reconciler. It also steers each job (steer.h). */
int replan_jobs(struct controller *controller, struct error *error);

#endif
