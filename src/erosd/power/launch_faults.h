/*
 * A node on which launches fail in a row is a suspect, until a script has run there. It is taken
 * out for a rest that doubles each time, since only a launch can show that it is mended.
 * Call with the controller's lock held.
 */
#ifndef EROS_EROSD_POWER_LAUNCH_FAULTS_H
#define EROS_EROSD_POWER_LAUNCH_FAULTS_H

#include "erosd/state/node.h"

bool node_is_suspect(const struct node *node);

/* The job may be at fault too, so a node is taken out only if `job_can_avoid` the suspects. */
void launch_failed_on(struct node *node, const char *cause, bool job_can_avoid);
void launch_succeeded_on(struct node *node, int64_t script_started);
/* Counts a drain that slurmd has set for a failed launch, once. */
void launch_note_own_drain(struct node *node, const node_info_t *info);

#endif
