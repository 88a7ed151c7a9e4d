/* The agent's part in waking and sleeping. For one thread at a time, without the lock. */
#ifndef EROS_AGENT_OWNER_POWER_H
#define EROS_AGENT_OWNER_POWER_H

#include "agent/state/agent.h"

/* Adds what erosd must know to spare a machine that is in use. */
void power_report(const struct agent *agent, json_object *heartbeat);

/* Relays the magic packets that the reply asks for, and goes to sleep if it says so. */
void power_follow(struct agent *agent, const json_object *reply);

#endif
