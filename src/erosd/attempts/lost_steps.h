/*
 * If slurmctld's answer to srun is lost, the step exists all the same and holds its CPUs. srun asks
 * again, and waits behind its own step for ever. Slurm has no call that frees a step which no node
 * has heard of, so such a job is interrupted and goes on from its checkpoint.
 */
#ifndef EROS_EROSD_ATTEMPTS_LOST_STEPS_H
#define EROS_EROSD_ATTEMPTS_LOST_STEPS_H

#include "erosd/state/controller.h"

/* A step of the reconciler. It sets `has_lost_step` in the queue's jobs, for this round only. */
int find_lost_steps(struct controller *controller, struct error *error);

#endif
