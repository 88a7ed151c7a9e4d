/* Takes the node out while its card is missing, fails its test, or is in use by its owner. */
#ifndef EROS_AGENT_GPU_WATCH_H
#define EROS_AGENT_GPU_WATCH_H

#include "agent/state/agent.h"

/* Takes a first look before it returns, so that the first heartbeat is true. */
bool gpu_watch_start(struct agent *agent);

/* The node takes no new work until its card has passed the test again. Takes the lock. */
void gpu_watch_retest(struct agent *agent);

/* The cards, their driver and their last test, for `eros doctor`. Takes the lock. */
json_object *gpu_watch_facts(struct agent *agent);

#endif
