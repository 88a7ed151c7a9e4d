/*
 * The one thread that ends attempts' processes, with or without the controller. A job that must
 * stop gets its own --signal, then SIGTERM, and SIGKILL after StopTimeout. When no process is left
 * and the attempt's followers have done their last work, the reaper posts that it is quiet. It also
 * forgets the attempts of which nothing is left.
 */
#ifndef EROS_AGENT_REAPER_H
#define EROS_AGENT_REAPER_H

#include "agent/state/agent.h"

/* The thread that does it. Takes the struct agent. */
void *reaper_run(void *agent);

#endif
