/* What erosd's reports share. Call these with the controller's lock held. */
#ifndef EROS_EROSD_REPORTS_STATUS_H
#define EROS_EROSD_REPORTS_STATUS_H

#include "erosd/state/attempts.h"
#include "erosd/state/slurm_view.h"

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

#endif
