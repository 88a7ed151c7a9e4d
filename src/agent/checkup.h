/* Gives `eros doctor` this host's facts: through erosd when it asks, and on the local socket. */
#ifndef EROS_AGENT_CHECKUP_H
#define EROS_AGENT_CHECKUP_H

#include "agent/state/agent.h"
#include "lib/net/server.h"

/* Answers, in a thread of its own, the questions that a heartbeat's reply may hold. */
void checkup_follow(struct agent *agent, const json_object *reply);

int handle_own_facts(void *context, struct request *request, struct error *error);

#endif
