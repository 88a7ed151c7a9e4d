/*
 * The terms in force on this node: LendHours and YieldTo from eros.conf, unless the owner has set
 * others with `eros lend`. Those need no controller, and outlast a reboot. These take the lock.
 *
 * The hours go by the wall clock, which is read afresh each time. So they hold across a suspend,
 * and when the clock or its zone is changed.
 */
#ifndef EROS_AGENT_OWNER_TERMS_H
#define EROS_AGENT_OWNER_TERMS_H

#include "agent/state/agent.h"
#include "lib/net/server.h"

/* Call before any watcher starts. */
void terms_recover(struct agent *agent);
/* Takes the node out as its hours are about to end, and lends it again as they begin. */
void terms_follow_clock(struct agent *agent);

/* The owner may change this at any time. A watcher then clears its condition without FreeAfter. */
bool terms_yield_to(struct agent *agent, enum yield use);

/*
 * Replies "lend_hours" and "yield_to" as texts, with "hours_set_by" and "yield_set_by" where they
 * are not eros.conf's. Adds "lent_until" or "lent_from", a time_t, if the hours next end or begin.
 */
int handle_show_terms(void *context, struct request *request, struct error *error);
/* The request may have "reset", "lend_hours" and "yield_to". Either all take effect, or none. */
int handle_set_terms(void *context, struct request *request, struct error *error);

#endif
