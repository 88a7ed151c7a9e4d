/* Slurm's own idea of a node's power, where slurm.conf hands its power saving to our hooks. */
#ifndef EROS_EROSD_STATE_POWER_SAVE_H
#define EROS_EROSD_STATE_POWER_SAVE_H

#include "erosd/state/node.h"

bool power_save_is_ours(const struct cluster *cluster);

/* node_label(), unless the node is on while Slurm takes it for powered down or invalid. */
const char *node_label_in_slurm(const struct controller *controller, const struct node *node,
                                const node_info_t *info);

/* The next state to ask Slurm for, or NO_VAL. */
uint32_t power_save_request(const struct controller *controller, const struct node *node,
                            const node_info_t *info);

/* Whether the node waits for Slurm's power saving to take a step. */
bool power_save_is_awaited(const struct controller *controller, const struct node *node,
                           const node_info_t *info);

#endif
