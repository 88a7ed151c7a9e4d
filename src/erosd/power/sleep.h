/*
 * Puts a node that we woke back to sleep, once nobody has had a use for it for SleepAfter. The node
 * is drained first, and gets its order only when Slurm shows that, so no job can start in between.
 * A node that its owner switched on is never put to sleep.
 */
#ifndef EROS_EROSD_POWER_SLEEP_H
#define EROS_EROSD_POWER_SLEEP_H

#include "erosd/state/node.h"

/* Fails with the reason why the node must stay on. Call with the lock held. */
int sleep_begin(struct controller *controller, struct node *node, struct error *error);

/* A step of the reconciler, without the lock. */
int advance_sleep(struct controller *controller, struct error *error);

#endif
