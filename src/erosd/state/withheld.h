/*
 * Tells an admin's drain from ours and from Slurm's own. The reason is the only mark, and Slurm
 * wipes or replaces it as a node comes and goes, so an admin's is remembered.
 */
#ifndef EROS_EROSD_STATE_WITHHELD_H
#define EROS_EROSD_STATE_WITHHELD_H

#include "erosd/state/node.h"

/* Whether Slurm has the node drained or down for a reason that is not ours to undo. */
bool node_is_withheld(const struct node *node, const node_info_t *info);
/* By slurmd, for a fault that a full disk or a lost node causes and that passes. */
bool node_drained_itself(const node_info_t *info);
/* Whether the admin's reason must be written back. */
bool node_lost_admin_reason(const struct node *node, const node_info_t *info);

/* Call with the lock held. */
void node_note_admin_reason(struct controller *controller, struct node *node,
                            const node_info_t *info);

#endif
