/*
 * Joins what the agents and Slurm say into the snapshot that all planning uses. It is built anew
 * each round, but written to its file only when it has changed. Otherwise the file is touched,
 * which tells the plugin that erosd is alive.
 */
#ifndef EROS_EROSD_PLANNING_SNAPSHOTS_H
#define EROS_EROSD_PLANNING_SNAPSHOTS_H

#include "erosd/state/controller.h"

/* Renews controller->snapshot. Takes the lock. */
int renew_snapshot(struct controller *controller, struct error *error);
/* Writes the plugin's copy. Sync the features first, or Slurm refuses the jobs that it shapes. */
int publish_snapshot(struct controller *controller, struct error *error);

#endif
