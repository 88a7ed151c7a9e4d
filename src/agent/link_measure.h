/*
 * erosd chooses peers by the speed of their link. It gives two agents one token, and they measure
 * it between themselves (lib/net/probe.h). The node that calls reports the figures.
 */
#ifndef EROS_AGENT_LINK_MEASURE_H
#define EROS_AGENT_LINK_MEASURE_H

#include "agent/state/agent.h"

/* Takes this node's part, in a thread, if a heartbeat's reply asks for a link to be measured. */
void link_measure_follow(struct agent *agent, const json_object *reply);

#endif
