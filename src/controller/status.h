/* What erosd's reports share. Call these with the controller's lock held. */
#ifndef EROS_CONTROLLER_STATUS_H
#define EROS_CONTROLLER_STATUS_H

#include "controller/attempt.h"

#define TRAFFIC_TEXT_SIZE 1024

/* Fails until Slurm's state has been loaded once. */
int status_check_ready(const struct controller *controller, struct error *error);
/* Seconds for which slurmctld has not answered, or 0 while it does. */
int64_t slurm_silence(const struct controller *controller);

/* Obeys PrivateData=jobs. */
bool may_see(const struct controller *controller, uid_t viewer, int64_t owner);

/* A node as `eros status --json` has it. */
json_object *describe_node(const struct controller *controller, const struct node *node);
/* The word in that description. */
const char *node_shown_state(const struct controller *controller, const struct node *node);

/* The job's latest attempt, or NULL if it has had none. */
const struct attempt *job_last_attempt(const struct controller *controller, const struct job *job);
/* "waiting", "pending", "held", "starting", or the phase of its open attempt. */
const char *job_shown_state(const struct job *job, const struct attempt *last);

/* A node that is away with some of the attempt's results, or NULL. */
const struct node *away_with_results(const struct controller *controller,
                                     const struct attempt *attempt);

enum variant_prospect {
    VARIANT_NEVER,
    VARIANT_LATER,
    VARIANT_NOW,
};

/* Judges one variant alone. Unless it can run now, `reason` says why not. */
enum variant_prospect variant_prospect(char reason[PLAN_REASON_SIZE], const struct job *job,
                                       int variant, const struct snapshot *snapshot);

#endif
