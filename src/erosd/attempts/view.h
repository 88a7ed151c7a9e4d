/* What the state machine is shown of Slurm and the nodes. Call with the controller's lock held. */
#ifndef EROS_EROSD_ATTEMPTS_VIEW_H
#define EROS_EROSD_ATTEMPTS_VIEW_H

#include "erosd/machine/orders.h"
#include "erosd/state/attempts.h"

/* A view holds only while the lock does. */
struct attempt_view {
    struct view view;
    const struct controller *controller;
    const struct attempt *attempt;
    const struct job *job; /* NULL once Slurm has forgotten it */
};

const struct view *attempt_view(struct attempt_view *seen, const struct controller *controller,
                                const struct attempt *attempt);

/* It answers, and can be asked to fetch and send. */
bool node_can_serve(const struct node *node);

/*
 * Slurm fails a job when a node refuses its launch, even a late one of an earlier run. It then
 * shows as failed while its attempt is only interrupted, and is requeued.
 */
bool job_is_killed_by_mistake(const struct job *job, const struct attempt *attempt);

#endif
