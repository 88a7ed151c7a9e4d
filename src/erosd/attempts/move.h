/* Whether a running job should leave its nodes for others. Call with the lock held. */
#ifndef EROS_EROSD_ATTEMPTS_MOVE_H
#define EROS_EROSD_ATTEMPTS_MOVE_H

#include "erosd/state/attempt.h"

/* Whether nodes that are surely reachable could run it now, in any variant. */
bool has_other_nodes_for(const struct controller *controller, const struct attempt *attempt,
                         const struct job *job);

/* Interrupts the attempt if nodes that have stayed on allow a better variant. */
void consider_promotion(struct controller *controller, struct attempt *attempt,
                        const struct job *job);

#endif
