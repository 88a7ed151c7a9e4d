#ifndef EROS_EROSD_POWER_SUMMON_H
#define EROS_EROSD_POWER_SUMMON_H

#include "erosd/state/controller.h"

/*
 * Starts wakes for each job that cannot run on the nodes that are on. Such a job then holds out
 * for the best variant that waking can give it, until those wakes succeed or fail.
 */
int summon_nodes(struct controller *controller, struct error *error);

/* A job without #EROS lines is planned as one variant if it asks for power_on; else NULL. */
struct ladder *plain_ladder(const slurm_job_info_t *info);

#endif
