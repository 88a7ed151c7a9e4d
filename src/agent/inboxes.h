/* The upkeep of users' inboxes for logs: see lib/config/inbox.h. */
#ifndef EROS_AGENT_INBOXES_H
#define EROS_AGENT_INBOXES_H

#include "lib/base/json.h"

/* Gives each account of /etc/passwd its own, if that file has changed. For one thread at a time. */
void inboxes_follow_accounts(const char *scratch_dir);

/* The same for the ids that erosd names, of users whose jobs wait. */
void inboxes_follow_waiting_users(const char *scratch_dir, json_object *ids);

/* Calls `visit` with each inbox's path below `scratch_dir`. */
void inboxes_visit(const char *scratch_dir,
                   void (*visit)(const char *scratch_dir, const char *name));

#endif
