/*
 * Takes the jobs that have no attempt off a node that its owner has taken back.
 *
 * The agent stops their processes, keeps their exits from Slurm, and lists them in its heartbeats
 * (agent/owner/yield.h). Each is requeued here, or cancelled if it is interactive or may not be
 * requeued. The reply then names it as settled, and Slurm's delay after a requeue is lifted. A job
 * that holds the node but runs nothing there, such as an idle salloc, is found in the queue.
 * Nothing is stored, since the agent repeats its list until it is answered.
 */
#ifndef EROS_EROSD_POWER_YIELD_H
#define EROS_EROSD_POWER_YIELD_H

#include "erosd/state/node.h"

/* Call these two with the lock held. */
void yield_hear(struct controller *controller, struct node *node, const json_object *heartbeat);
void yield_answer(json_object *reply, const struct controller *controller, const struct node *node);

/* A step of the reconciler, without the lock. Drain the nodes first, or the jobs would return. */
int yield_jobs(struct controller *controller, struct error *error);

#endif
