/* Ends attempts' processes, and forgets those of which nothing is left. Needs nothing from the
 * controller. */
#ifndef EROS_AGENT_REAPER_H
#define EROS_AGENT_REAPER_H

#include "agent/state/agent.h"

/* The thread that does it. Takes the struct agent. */
void *reaper_run(void *agent);

#endif
