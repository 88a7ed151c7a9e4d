/* What an attempt's launch says about its nodes. Call with the controller's lock held. */
#ifndef EROS_EROSD_ATTEMPTS_LAUNCH_OUTCOME_H
#define EROS_EROSD_ATTEMPTS_LAUNCH_OUTCOME_H

#include "erosd/machine/step.h"
#include "erosd/state/node.h"

/* Whether the event is a failed launch on a node known for those, which the job can do without. */
bool failure_is_excused(const struct controller *controller, const struct attempt *attempt,
                        const struct event *event);

/* Counts a step's failed launch against its node, or a script's run in favour of all of them. */
void count_launch_outcome(const struct controller *controller, const struct attempt *attempt,
                          const struct attempt *next, const struct event *event);

#endif
