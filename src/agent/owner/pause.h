/* Answers `eros pause` and `eros resume`. These take the lock. */
#ifndef EROS_AGENT_OWNER_PAUSE_H
#define EROS_AGENT_OWNER_PAUSE_H

#include "agent/state/agent.h"
#include "lib/net/server.h"

/* Replies once every job's processes are gone. */
int handle_pause(void *context, struct request *request, struct error *error);
int handle_resume(void *context, struct request *request, struct error *error);

#endif
