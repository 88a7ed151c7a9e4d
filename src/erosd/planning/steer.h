/*
 * Steers pending jobs to their data. While a node that holds a job's checkpoint or inputs has room
 * for it, the other nodes are added to the job's exclusions, and in the first round in which it has
 * none they are taken out again. lib/planner/steering.h picks the nodes, and lib/slurm/exclusions.h
 * tells ours from the user's.
 *
 * Slurm's own --prefer is not used, because in 22.05 a busy preferred node holds up the whole
 * partition until the next backfill.
 *
 * A node may have room and still not take the job, as under a reservation. So a job is steered only
 * until it has been free to start for a few seconds.
 *
 * Nodes whose cards are crowded for the job are excluded in the same way, for as long as they are.
 */
#ifndef EROS_EROSD_PLANNING_STEER_H
#define EROS_EROSD_PLANNING_STEER_H

#include "erosd/state/queue.h"

/*
 * The ExcNodeList that the job should have under this plan, for the caller to free. NULL without
 * memory. Call it in each round, since it also notes how long the job has been free to start.
 */
char *steer_exclusions(struct job *job, const struct plan *plan, const json_object *holders,
                       const struct snapshot *snapshot);

/* False if the job has started, or its user has changed its exclusions, since it was loaded. */
bool steer_is_up_to_date(const struct job *job);

/*
 * Sets the job's exclusions and nothing else. After a failure the job goes unsteered for a while.
 */
int steer_job(struct job *job, char *exclusions, struct error *error);

#endif
