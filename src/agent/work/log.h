/*
 * An attempt's log on its batch host. Slurm writes it to the node's disk, and a task (tasks.h)
 * sends it home in pieces. Each reply gives the offset to go on from, so a piece that is repeated
 * adds nothing twice.
 */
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
