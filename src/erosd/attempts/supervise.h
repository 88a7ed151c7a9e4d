/* Joins the attempts' state machines to what Slurm and the nodes report. */
#ifndef EROS_EROSD_ATTEMPTS_SUPERVISE_H
#define EROS_EROSD_ATTEMPTS_SUPERVISE_H

#include "erosd/state/attempts.h"

/*
 * A step of the reconciler. Shows every attempt what Slurm and the nodes now say, requeues the jobs
 * that must be, and tells planning where each pending job's work is.
 */
int supervise_attempts(struct controller *controller, struct error *error);

#endif
