/*
 * Sends home what `#EROS live` names, while the script runs and once more when its processes are
 * gone. Every node has a thread for it. Of a file that has only grown, it sends the new end.
 */
#ifndef EROS_AGENT_WORK_LIVE_H
#define EROS_AGENT_WORK_LIVE_H

#include "agent/state/local_attempt.h"

/* Starts the thread when it is due. */
void live_tend(struct local_attempt *attempt);

#endif
