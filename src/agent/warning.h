/* Before an eviction a job gets the signal that its --signal names, as before its time limit. */
#ifndef EROS_AGENT_WARNING_H
#define EROS_AGENT_WARNING_H

#include "agent/state/local_attempt.h"
#include "lib/process/processes.h"

/* Sends it, if the job has one, and sets the attempt's `warning`. */
void warning_send(struct local_attempt *attempt, const struct processes *processes);
/* Whether any of the attempt's processes that are left may still be answering it. */
bool warning_is_pending(const struct local_attempt *attempt, const struct processes *processes);
bool warning_was_for(const struct local_attempt *attempt, const struct process *process);

#endif
