/* An attempt's log on its batch host. Sending it is a task; see tasks.h. */
#ifndef EROS_AGENT_WORK_LOG_H
#define EROS_AGENT_WORK_LOG_H

#include "agent/state/local_attempt.h"

/* Of both streams. */
int64_t log_size(struct local_attempt *attempt);
void log_flush(const struct local_attempt *attempt);

/*
 * Has erosd add a line to the log, about something that the agent does for the job unasked and
 * cannot do. `told` is the last that the user has had, which is not repeated. Zero it at first.
 */
void tell_user(const struct local_attempt *attempt, struct error *told, const struct error *error);

#endif
