/* Describes an attempt's view for spank/eros, and clears up after it: see lib/config/job_view.h. */
#ifndef EROS_AGENT_WORK_VIEW_H
#define EROS_AGENT_WORK_VIEW_H

#include "agent/state/local_attempt.h"

/* Once the inputs are staged. */
int view_describe(struct local_attempt *attempt, const json_object *record, struct error *error);
void view_withdraw(struct local_attempt *attempt);

#endif
