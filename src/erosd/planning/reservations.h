/* Which variants Slurm's reservations leave too few nodes. */
#ifndef EROS_EROSD_PLANNING_RESERVATIONS_H
#define EROS_EROSD_PLANNING_RESERVATIONS_H

#include "erosd/state/controller.h"

/* Gives a refusal to each such variant of the job that has none yet. */
void reservations_judge(char refusals[][REFUSAL_SIZE], const struct controller *controller,
                        const struct job *job);

#endif
