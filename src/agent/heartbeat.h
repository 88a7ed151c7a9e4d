#ifndef EROS_AGENT_HEARTBEAT_H
#define EROS_AGENT_HEARTBEAT_H

#include "agent/state/agent.h"

/* Starts the threads that tell erosd of this node, on every path, and take its orders. */
int heartbeats_start(struct agent *agent, struct error *error);

#endif
