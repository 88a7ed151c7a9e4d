/* The environment that a job is submitted with. */
#ifndef EROS_PLUGINS_JOB_SUBMIT_VARIABLES_H
#define EROS_PLUGINS_JOB_SUBMIT_VARIABLES_H

#include "src/lib/slurm/abi.h"

#define RESUME_VARIABLE "EROS_RESUME"

/* Its value, or NULL. */
const char *variable_of(const job_desc_msg_t *job, const char *name);

/* One of those that lib/job/handover.h names, or NULL. */
const char *handed_over(const job_desc_msg_t *job, const char *name);
/* They are of no use after the submission, and sbatch has put them into the environment too. */
void variables_drop_handover(job_desc_msg_t *job);

/*
 * A job that is submitted from inside an attempt inherits that attempt's mark, and would be killed
 * with it as one of its processes. This drops the mark, and the task prolog that goes with it.
 */
void variables_leave_attempt(job_desc_msg_t *job);

/* EROS_RESUME is meant for this job alone, so the jobs that it submits must not inherit it. */
void variables_drop_resume(job_desc_msg_t *job);

/* `entry` is "NAME=VALUE". */
void variables_add(job_desc_msg_t *job, const char *entry);
void variables_drop(job_desc_msg_t *job, const char *name);

#endif
