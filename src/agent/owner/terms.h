/*
 * The terms in force on this node: LendHours and YieldTo from eros.conf, unless the owner has set
 * others with `eros lend`. Those need no controller, and outlast a reboot. These take the lock.
 */
#ifndef EROS_AGENT_OWNER_TERMS_H
#define EROS_AGENT_OWNER_TERMS_H

#include "agent/state/agent.h"

/* Call before any watcher starts. */
void terms_recover(struct agent *agent);

/* The owner may change this at any time. A watcher then clears its condition without FreeAfter. */
bool terms_yield_to(struct agent *agent, enum yield use);

#endif
