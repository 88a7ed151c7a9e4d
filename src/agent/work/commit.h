/*
 * A commit copies the checkpoint folder into the node's store and flushes it. From then on it is
 * safe, and the job goes on while the workers spread it. See lib/net/part.h for rounds and steps.
 */
#ifndef EROS_AGENT_WORK_COMMIT_H
#define EROS_AGENT_WORK_COMMIT_H

#include "lib/net/server.h"

/* The context is the struct agent. From `eros checkpoint`: */
int handle_commit(void *context, struct request *request, struct error *error);
/* From the batch host's agent, for this node's part in a round: */
int handle_round(void *context, struct request *request, struct error *error);

#endif
