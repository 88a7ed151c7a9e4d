/*
 * Who may pause a node, resume it and set its terms. With Owners, only they and root may, and each
 * of them may undo what any has set. Without, anyone on the machine may take it back, but only
 * root may undo what another has set. A job's processes may never give the cluster more.
 */
#ifndef EROS_AGENT_OWNER_RIGHTS_H
#define EROS_AGENT_OWNER_RIGHTS_H

#include "agent/state/agent.h"
#include "lib/net/server.h"

struct asker {
    uid_t user;
    bool overrules; /* what others have set */
    bool is_job;
};

/* Fails for one who may change nothing. Call without the lock. */
int rights_check(const struct agent *agent, const struct request *request, struct asker *asker,
                 struct error *error);

#endif
