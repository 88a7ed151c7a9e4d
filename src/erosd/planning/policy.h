/*
 * Which of a job's variants the site rules out. Its submit plugins have said so once and for all in
 * the job's record. Limits and reservations change, so they are applied each round, and an update
 * that Slurm has refused is tried again after a while. The planner sees only each `refusal`.
 */
#ifndef EROS_EROSD_PLANNING_POLICY_H
#define EROS_EROSD_PLANNING_POLICY_H

#include "erosd/state/controller.h"

int apply_policy(struct controller *controller, struct error *error);

/* Whether an update that failed with this code would fail again. */
bool is_refusal(int code);
/* Whether Slurm keeps the job for a limit that it exceeds all alone. */
bool is_over_limit(const slurm_job_info_t *info);
/* Passes the variant over for a while. `cause` is Slurm's. */
void note_refusal(struct controller *controller, struct job *job, int variant, const char *cause);

#endif
