#ifndef EROS_NODE_LEAVE_H
#define EROS_NODE_LEAVE_H

#include "node/agent.h"

/*
 * Announces that the node is going, waits up to `patience` seconds for its jobs to checkpoint and
 * be requeued, and then announces that it is off.
 */
void agent_leave(struct agent *agent, const char *reason, double patience);

#endif
