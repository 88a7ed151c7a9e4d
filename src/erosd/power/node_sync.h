/*
 * Keeps Slurm's picture of the nodes true. Slurm itself takes minutes to notice a node that has
 * gone, and knows nothing of owners. So each round erosd compares what the agents say with what
 * Slurm has. It drains a node that can take no work, sets it down if its jobs cannot go on, and
 * resumes it when it is back. It never undoes an admin's drain (state/withheld.h).
 *
 * The node's state is also a feature, such as power_on, so that a job can ask for it and wait. The
 * feature alone keeps no other job off the node, which is why the node is drained too. The rest of
 * this folder wakes nodes, puts them to sleep, and takes jobs off those that an owner wants back.
 * The reconciler calls these, without the lock.
 */
#ifndef EROS_EROSD_POWER_NODE_SYNC_H
#define EROS_EROSD_POWER_NODE_SYNC_H

#include "erosd/state/node.h"

/* Sets features, and drains or downs the nodes that can take no work. */
int nodes_take_out(struct controller *controller, struct error *error);

/* Keeps Slurm's power-saving flags true, which also makes it run ResumeProgram. */
int nodes_sync_power_save(struct controller *controller, struct error *error);

/* Resumes the nodes that are back. Re-plan first, or Slurm starts jobs in their old shapes. */
int nodes_bring_in(struct controller *controller, struct error *error);

/* The features that a node should have available, and its card's among them. */
void node_available_features(char *features, size_t size, const struct node *node,
                             const node_info_t *info);

#endif
