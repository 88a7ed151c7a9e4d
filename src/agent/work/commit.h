/*
 * A commit copies the checkpoint folder into the node's store and flushes it. From then on it is
 * safe, and the job goes on while the workers spread it. See lib/net/part.h for rounds and steps.
 */
#ifndef EROS_AGENT_WORK_COMMIT_H
#define EROS_AGENT_WORK_COMMIT_H

#include "agent/state/local_attempt.h"
#include "lib/net/server.h"

typedef bool commit_guard_t(void *context);

/*
 * A round that the job has not asked for. It counts only if the guard agrees once every node has
 * its copy. Returns 1 if it counts, and 0 if it does not.
 */
int commit_for_job(struct local_attempt *attempt, commit_guard_t *guard, void *context,
                   struct error *error);

/* The context is the struct agent. From `eros checkpoint`: */
int handle_commit(void *context, struct request *request, struct error *error);
/* From the batch host's agent, for this node's part in a round: */
int handle_round(void *context, struct request *request, struct error *error);

#endif
