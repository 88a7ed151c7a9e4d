/*
 * KEY/state.json in ScratchDir: what the agent must know of an attempt after a restart or a reboot.
 */
#ifndef EROS_AGENT_STATE_STATE_FILE_H
#define EROS_AGENT_STATE_STATE_FILE_H

#include "agent/state/local_attempt.h"

/* Stores `state` with the attempt's details, and flushes it. Call without the agent's lock. */
int state_file_save(struct local_attempt *attempt, const struct local_state *state,
                    struct error *error);
/* Reads any released version. Fails with ENOENT if there is no file. */
int state_file_load(struct local_attempt *attempt, struct error *error);
/* With the attempt's folder, unless its user has left something there that only root could remove.
 */
void state_file_remove(const struct local_attempt *attempt);

#endif
