/* Puts a node that we woke back to sleep. */
#ifndef EROS_EROSD_POWER_SLEEP_H
#define EROS_EROSD_POWER_SLEEP_H

#include "erosd/state/node.h"

/* Fails with the reason why the node must stay on. Call with the lock held. */
int sleep_begin(struct controller *controller, struct node *node, struct error *error);

/* A step of the reconciler, without the lock. */
int advance_sleep(struct controller *controller, struct error *error);

#endif
