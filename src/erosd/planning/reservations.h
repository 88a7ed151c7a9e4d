/* Which variants Slurm's reservations leave too few nodes. */
#ifndef EROS_EROSD_PLANNING_RESERVATIONS_H
#define EROS_EROSD_PLANNING_RESERVATIONS_H

#include "erosd/state/controller.h"

/* Gives a refusal to each such variant of the job that has none yet. */
void reservations_judge(char refusals[][REFUSAL_SIZE], const struct controller *controller,
                        const struct job *job);

/* `excluded` and the nodes that reservations keep the job off, for the caller to free; else NULL.
 */
char *reservations_bar_nodes(const struct cluster *cluster, const slurm_job_info_t *job,
                             const char *excluded);

#endif
