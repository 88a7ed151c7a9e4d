#ifndef EROS_EROSD_ATTEMPTS_SUPERVISE_H
#define EROS_EROSD_ATTEMPTS_SUPERVISE_H

#include "erosd/state/attempt.h"

/* Moves every attempt on by what Slurm and the nodes now say, and requeues interrupted jobs. */
int supervise_attempts(struct controller *controller, struct error *error);

/*
 * Whether Slurm could have missed the end of this finished attempt. Its job may then start again,
 * and must only repeat the exit code. Call with the lock held.
 */
bool attempt_end_may_be_missed(const struct controller *controller, const struct attempt *attempt);

#endif
