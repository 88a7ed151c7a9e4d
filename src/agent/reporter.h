/*
 * The one thread that reports this node's attempts to erosd and takes its orders, so both keep
 * their order. See lib/net/order.h.
 */
#ifndef EROS_AGENT_REPORTER_H
#define EROS_AGENT_REPORTER_H

/* Takes the struct agent. */
void *reporter_run(void *agent);

#endif
