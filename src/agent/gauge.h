#ifndef EROS_AGENT_GAUGE_H
#define EROS_AGENT_GAUGE_H

#include "agent/state/agent.h"

/* Takes this node's part, in a thread, if a heartbeat's reply asks for a link to be measured. */
void gauge_follow(struct agent *agent, const json_object *reply);

#endif
