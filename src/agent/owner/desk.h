/*
 * What the machine's owner gets from a running job: a notification, a machine that does not suspend
 * for idleness, and a share in the record of the week.
 */
#ifndef EROS_AGENT_OWNER_DESK_H
#define EROS_AGENT_OWNER_DESK_H

#include "agent/state/agent.h"

/* Starts a thread that looks at the jobs each second. False if there is no room for one. */
bool desk_start(struct agent *agent);

/* See week_totals(). */
json_object *desk_week_totals(void);

#endif
