#ifndef EROS_EROSD_POWER_WAKE_FOR_JOBS_H
#define EROS_EROSD_POWER_WAKE_FOR_JOBS_H

#include "erosd/state/controller.h"

/*
 * Starts wakes for each job that cannot run on the nodes that are on. Such a job then holds out
 * for the best variant that waking can give it, until those wakes succeed or fail.
 */
int wake_for_jobs(struct controller *controller, struct error *error);

/* A job without #EROS lines is planned as one variant if it asks for power_on; else NULL. */
struct variants *plain_variants(const slurm_job_info_t *info);

#endif
