/*
 * Keeps attempts in the database, and a spare of each that is not retired in a file of its own. The
 * spares are not flushed and are read only if the database has been lost. What they lack by then,
 * the nodes' reports and Slurm's queue say again.
 */
#ifndef EROS_EROSD_STATE_ATTEMPT_STORE_H
#define EROS_EROSD_STATE_ATTEMPT_STORE_H

#include "erosd/state/attempts.h"

/* Call with `posting` held, and without the controller's lock, since it waits for the disk. */
int attempt_store(struct controller *controller, const struct attempt *attempt, bool with_spare,
                  struct error *error);

/* Fills the controller's list, before there are threads. */
int attempts_load(struct controller *controller, struct error *error);

/* An attempt that may be retired, as it was last stored. Fails with ENOENT. */
struct attempt *attempt_load(struct controller *controller, const char *key, struct error *error);

#endif
