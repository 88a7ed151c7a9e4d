/*
 * Commits a job's saves for it. Every node keeps a watch on its own folders. A thread on the batch
 * host has them all look, decides by lib/stage/settle.h, and commits a round. It looks once more
 * before it adds its own part, so a round during which any node stirred never becomes whole.
 *
 * That thread counts as one of the attempt's processes: the attempt has not stopped, and so is not
 * requeued, until the commit after a clean stop is made.
 */
#ifndef EROS_AGENT_WORK_SAVES_H
#define EROS_AGENT_WORK_SAVES_H

#include "agent/state/local_attempt.h"
#include "lib/net/server.h"

/* Once the folders are staged. */
int saves_begin(struct local_attempt *attempt, struct error *error);
/* Starts the thread when it is due. */
void saves_tend(struct local_attempt *attempt);
/* The attempt's processes get a signal; see save_watch_signal(). */
void saves_note_signal(struct local_attempt *attempt, const struct signal_news *news);

/* The context is the struct agent. From the batch host's agent, for a look: */
int handle_look(void *context, struct request *request, struct error *error);
/* From the launcher, before it passes a signal on and when the script has ended: */
int handle_script_news(void *context, struct request *request, struct error *error);

#endif
