/* Keeps Slurm's node states and features true. The reconciler calls these, without the lock. */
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
