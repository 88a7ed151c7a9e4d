/*
 * Keeps this node's pauses: checks who asks, stores them so that they outlast a reboot, and sets
 * the conditions that follow. It needs no controller. These take the lock.
 */
#ifndef EROS_AGENT_OWNER_PAUSE_STATE_H
#define EROS_AGENT_OWNER_PAUSE_STATE_H

#include "agent/state/agent.h"
#include "lib/net/server.h"

/* The request may have "seconds" or "until", and "after_job". */
int pause_begin(struct agent *agent, const struct request *request, struct error *error);
int pause_end(struct agent *agent, const struct request *request, struct error *error);

void pause_recover(struct agent *agent);
/* Begins and ends the pauses that are due. */
void pause_follow_clock(struct agent *agent);

#endif
