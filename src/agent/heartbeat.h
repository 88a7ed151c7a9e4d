/*
 * Heartbeats say whether the node is lent, and erosd takes a node for lost when they stop. They
 * carry nothing about attempts and touch no disk, so that a job's work cannot hold them up. When a
 * reply shows that erosd has new orders, the reporter fetches them.
 */
#ifndef EROS_AGENT_HEARTBEAT_H
#define EROS_AGENT_HEARTBEAT_H

#include "agent/state/agent.h"

/* Starts the threads that tell erosd of this node, on every path, and take its orders. */
int heartbeats_start(struct agent *agent, struct error *error);

#endif
