/*
 * How a node goes. Its jobs get StopTimeout to save their work, which is then safe on its disk. The
 * owner waits beyond that only for a copy that can be finished within ten seconds.
 */
#ifndef EROS_AGENT_LEAVE_H
#define EROS_AGENT_LEAVE_H

#include "agent/state/agent.h"

/*
 * Announces that the node is going, and waits as above, though no longer than `patience` seconds.
 * A later call goes on with what is left of those times.
 */
void agent_wind_down(struct agent *agent, const char *reason, double patience);
/* The same, and then announces that the node is off. */
void agent_leave(struct agent *agent, const char *reason, double patience);

/* The node has resumed, or has not gone after all. */
void agent_return(struct agent *agent);

#endif
