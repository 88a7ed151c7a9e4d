/*
 * Slurm shows a job whose launch has failed as FAILED until erosd revives it. If it tests an
 * afterok dependency on the job meanwhile, it marks that as failed and never tests it again.
 * Setting the dependency anew clears the mark. This is not done for arrays and their tasks.
 */
#ifndef EROS_EROSD_PLANNING_DEPENDENCIES_H
#define EROS_EROSD_PLANNING_DEPENDENCIES_H

#include "erosd/state/controller.h"

/*
 * The job's dependency without Slurm's marks, for the caller to free, if every failed part of it is
 * an afterok on a revived job that has completed or may yet. Otherwise NULL.
 */
char *dependency_to_renew(const struct queue *queue, const slurm_job_info_t *info);

int renew_dependencies(struct controller *controller, struct error *error);

#endif
