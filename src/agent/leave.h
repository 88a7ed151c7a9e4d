#ifndef EROS_AGENT_LEAVE_H
#define EROS_AGENT_LEAVE_H

#include "agent/state/agent.h"

/*
 * Announces that the node is going, waits for its jobs to checkpoint and be requeued, though no
 * longer than `patience` seconds, and then announces that it is off.
 */
void agent_leave(struct agent *agent, const char *reason, double patience);

/* The node has resumed, or has not gone after all. */
void agent_return(struct agent *agent);

#endif
