/*
 * The agent's answer to `eros status`: this machine as its owner wants to see it. To the keys of
 * handle_show_terms() it adds:
 *
 *   jobs    [{id, user, name, started, suspended, cpus, memory_bytes}]
 *   cards   see owner/card.h
 *   disk    see work/disk_watch.h
 *   week    {jobs, seconds, times_taken_back, users: [{user, seconds}]}, the busiest user first
 *
 * Others' job names and the week's users are only for those who may pause the node.
 */
#ifndef EROS_AGENT_SUMMARY_H
#define EROS_AGENT_SUMMARY_H

#include "lib/net/server.h"

/* With jobs it takes half a second, to measure their use of the CPUs. */
int handle_summary(void *context, struct request *request, struct error *error);

#endif
