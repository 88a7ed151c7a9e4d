#ifndef EROS_NODE_HEARTBEAT_H
#define EROS_NODE_HEARTBEAT_H

#include "node/agent.h"

/* The thread that tells erosd of this node and takes its orders. Takes the struct agent. */
void *heartbeat_run(void *agent);

#endif
