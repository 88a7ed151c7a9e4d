/* Whether a running job should leave its nodes for others. Call with the lock held. */
#ifndef EROS_EROSD_ATTEMPTS_MOVE_H
#define EROS_EROSD_ATTEMPTS_MOVE_H

#include "erosd/state/attempts.h"

/* Whether nodes that are surely reachable could run it now, in any variant. */
bool has_other_nodes_for(const struct controller *controller, const struct attempt *attempt,
                         const struct job *job);

/* Whether nodes that have stayed on allow a better variant. `reason` then names it. */
bool can_move_up(const struct controller *controller, const struct attempt *attempt,
                 const struct job *job, char reason[REASON_SIZE]);

/* For an attempt that has yet to start its script. `reason` then names the node. */
bool has_crowded_card(const struct controller *controller, const struct attempt *attempt,
                      const struct job *job, char reason[REASON_SIZE]);

/*
 * Whether other nodes that are on, free or not, could run it, and have not been failing launches.
 */
bool has_sound_nodes_for(const struct controller *controller, const struct job *job,
                         const struct node *shunned);

#endif
