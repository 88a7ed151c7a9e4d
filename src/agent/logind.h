/*
 * logind waits a few seconds before a suspend or a shutdown for whoever holds a delay lock. The
 * agent holds one, and spends that time on saving its jobs' work (leave.h).
 */
#ifndef EROS_AGENT_LOGIND_H
#define EROS_AGENT_LOGIND_H

/* A thread that delays a suspend or shutdown until the node has left. It can do without logind. */
void *logind_run(void *agent);

#endif
