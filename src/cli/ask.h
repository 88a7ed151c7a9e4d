/* One request to a daemon, at the address that eros.conf gives. */
#ifndef EROS_CLI_ASK_H
#define EROS_CLI_ASK_H

#include "lib/base/json.h"

/* With a `body` it is a POST. */
json_object *ask_erosd(const char *route, json_object *body, struct error *error);
/* The agent on this host. The call may take as long as the agent needs. */
json_object *ask_agent(const char *route, json_object *body, struct error *error);
/* GETs that give up on a daemon that hangs, for a report that can do without it. */
json_object *ask_erosd_briefly(const char *route, struct error *error);
json_object *ask_agent_briefly(const char *route, struct error *error);
/* Whether this host has had an agent that runs jobs since it booted. */
bool agent_is_here(void);

/* complain() after ask_erosd(). If erosd gave no answer, it also says what follows from that. */
int complain_of_erosd(const struct error *error);

#endif
