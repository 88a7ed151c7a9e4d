#ifndef EROS_AGENT_LOGIND_H
#define EROS_AGENT_LOGIND_H

/* A thread that delays a suspend or shutdown until the node has left. It can do without logind. */
void *logind_run(void *agent);

#endif
