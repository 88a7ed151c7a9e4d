/* Ends attempts' processes and clears their scratch. Needs nothing from the controller. */
#ifndef EROS_AGENT_WARDEN_H
#define EROS_AGENT_WARDEN_H

#include "agent/state/agent.h"

/* The thread that does it. Takes the struct agent. */
void *warden_run(void *agent);

#endif
