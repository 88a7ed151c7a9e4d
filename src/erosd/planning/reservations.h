/*
 * Slurm's reservations, which the planner knows nothing of. A job that names one may use only its
 * nodes. Any other job is kept off the nodes that are reserved at some time within its time limit.
 * Magnetic and floating reservations, and those of single cores, are left to Slurm.
 */
#ifndef EROS_EROSD_PLANNING_RESERVATIONS_H
#define EROS_EROSD_PLANNING_RESERVATIONS_H

#include "erosd/state/controller.h"

/*
 * Gives a refusal to each variant that is left too few nodes, unless it has one. Returns a bit for
 * each of those for which the job's own reservation is the cause.
 */
unsigned reservations_judge(char refusals[][REFUSAL_SIZE], const struct controller *controller,
                            const struct job *job);

/* Excludes the nodes that a run of this length may not use. The placement owns its lists. */
void reservations_bar_nodes(struct placement *placement, const struct cluster *cluster,
                            const slurm_job_info_t *job, int64_t minutes);

/* Whether the job names a reservation, and must wait for it to begin. */
bool reservation_is_to_come(const struct cluster *cluster, const slurm_job_info_t *job);

#endif
