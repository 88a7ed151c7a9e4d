/*
 * A job's attempt has it requeued only while its launcher speaks for the job's current run. This is
 * the one other place that does: for a run that no launcher has claimed, and one that Slurm has
 * wrongly failed or held. Call with the controller's lock held.
 */
#ifndef EROS_EROSD_ATTEMPTS_UNCLAIMED_H
#define EROS_EROSD_ATTEMPTS_UNCLAIMED_H

#include "erosd/state/attempts.h"

enum remedy {
    REMEDY_NONE,
    REMEDY_REQUEUE, /* only if it still runs */
    REMEDY_REVIVE,  /* requeue it, though it has ended */
    REMEDY_RELEASE,
    REMEDY_END,
};

/* Each round, for each live attempt, before any job's remedy is asked for. */
void claim_for_attempt(struct controller *controller, const struct attempt *attempt);
/* Its launcher is told to exit without running anything. False if the queue lacks the job. */
bool claim_without_attempt(struct controller *controller, const slurm_job_info_t *info);
/* A launcher asks for an attempt, and may have to wait for it. */
void claim_is_sought(struct controller *controller, const json_object *request, uid_t sender);
/* Its launcher speaks of an attempt that erosd has lost, so there is no claim to wait for. */
void claim_is_lost(struct controller *controller, struct job *job);

/* It shows as failed, but no launcher was heard, and it is to be tried again. */
bool job_awaits_relaunch(const struct controller *controller, const struct job *job);

/* The same remedy is given each round until Slurm shows its effect. */
enum remedy remedy_for(struct controller *controller, struct job *job);

#endif
