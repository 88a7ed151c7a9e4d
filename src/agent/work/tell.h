/* A line in the job's log, about something that the agent does for it unasked and cannot do. */
#ifndef EROS_AGENT_WORK_TELL_H
#define EROS_AGENT_WORK_TELL_H

#include "agent/state/local_attempt.h"

/* `told` is the last that the user has had, which is not repeated. Zero it at first. */
void tell_user(const struct local_attempt *attempt, struct error *told, const struct error *error);

#endif
