/* Each node's NodeAddr as a number, for peers, and keeping slurmctld's copy of that true. */
#ifndef EROS_EROSD_STATE_SLURM_ADDRESS_H
#define EROS_EROSD_STATE_SLURM_ADDRESS_H

#include "erosd/state/node.h"

/* A step of the reconciler, without the lock. */
int look_up_slurm_addresses(struct controller *controller, struct error *error);

#endif
