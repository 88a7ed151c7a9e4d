/* An attempt's log on its batch host. Sending it is a task; see tasks.h. */
#ifndef EROS_AGENT_WORK_LOG_H
#define EROS_AGENT_WORK_LOG_H

#include "agent/state/local_attempt.h"

/* Of both streams. */
int64_t log_size(struct local_attempt *attempt);
void log_flush(const struct local_attempt *attempt);

#endif
