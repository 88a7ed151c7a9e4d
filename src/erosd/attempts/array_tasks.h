/*
 * An array's task gets its job id as it starts. A slurmctld that crashes forgets the starts of its
 * last seconds, and starts those tasks again under whichever ids come next. So a task is known by
 * its array and its index. Call these with the controller's lock held.
 */
#ifndef EROS_EROSD_ATTEMPTS_ARRAY_TASKS_H
#define EROS_EROSD_ATTEMPTS_ARRAY_TASKS_H

#include "erosd/state/attempts.h"

/* Such as "12_3", or "" for a job that is no task. */
void array_task_name(char name[ARRAY_TASK_SIZE], const slurm_job_info_t *job);
/* Whether the attempt is of a task, and its id has since gone to something else. */
bool array_task_differs(const struct attempt *attempt, const slurm_job_info_t *job);

/* Whether the attempt is of a task, and Slurm still has its array. */
bool array_of_task_is_known(const struct controller *controller, const struct attempt *attempt);

/*
 * The tasks of an array share its token. One that gets the id of another has a token of its own,
 * which differs from the array's in the part that keys have.
 */
void token_for_job(char token[TOKEN_SIZE], const struct controller *controller,
                   const slurm_job_info_t *job, const char *submitted_token);

/* The task's last attempt, if Slurm starts it now only because it has forgotten that. */
const struct attempt *array_task_forgotten(const struct controller *controller,
                                           const slurm_job_info_t *job,
                                           const char *submitted_token);

#endif
