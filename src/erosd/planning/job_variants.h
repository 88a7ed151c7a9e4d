/*
 * The queue does not show a job's variants. They are in its script, which takes a call to slurmctld
 * for each job, so they are read once and only for a second each round.
 */
#ifndef EROS_EROSD_PLANNING_JOB_VARIANTS_H
#define EROS_EROSD_PLANNING_JOB_VARIANTS_H

#include "erosd/state/controller.h"

/* Reads the variants of jobs that are new to us. False if it stopped with more to read. */
bool learn_variants(struct controller *controller);

#endif
