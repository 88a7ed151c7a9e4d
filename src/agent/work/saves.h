/*
 * Commits a job's saves for it. Every node keeps a watch on its own folders (looks.h). A thread on
 * the batch host has them all look, decides by lib/stage/settle.h, and commits a round. It looks
 * once more before it adds its own part, so a round during which any node wrote never becomes
 * whole.
 *
 * That thread counts as one of the attempt's processes: the attempt has not stopped, and so is not
 * requeued, until the commit after a clean stop is made.
 */
#ifndef EROS_AGENT_WORK_SAVES_H
#define EROS_AGENT_WORK_SAVES_H

#include "agent/state/local_attempt.h"

/* Starts the thread when it is due. */
void saves_tend(struct local_attempt *attempt);

#endif
