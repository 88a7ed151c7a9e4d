/*
 * The steps of an attempt share one mount namespace on each node, since two overlays on one folder
 * would not see each other's changes. Nothing but their processes keeps it, so it ends with them.
 *
 * A step finds the others by a lock file: each slurmstepd that is in the namespace holds a shared
 * lock, and the kernel names one that does.
 */
#ifndef EROS_PLUGINS_SPANK_NAMESPACE_H
#define EROS_PLUGINS_SPANK_NAMESPACE_H

#include "lib/config/config.h"

/* Gives the thread a namespace of its own, which still follows the node's mounts. */
int namespace_create(struct error *error);

/*
 * Opens the attempt's lock file, and waits until no other step is on its way in. To close it ends
 * both that turn and this step's membership.
 */
int namespace_take_turn(const struct config *config, const char *key, struct error *error);
/* Returns 1 if the thread has joined another step, and 0 if there is none. */
int namespace_join(int lock, struct error *error);
/* Lets later steps join this one, and ends the turn. */
int namespace_share(int lock, struct error *error);

#endif
