/*
 * Copies large outputs to the user's disk while they arrive, as files without a name. Nobody sees
 * them and a crash leaves nothing of them, so publishing can always do without.
 */
#ifndef EROS_EROSD_ATTEMPTS_HEAD_START_H
#define EROS_EROSD_ATTEMPTS_HEAD_START_H

#include "erosd/attempts/file_task.h"
#include "lib/stage/manifest.h"

/* Call these without the controller's lock. */
void head_start_begin(const struct attempt_context *context, const struct manifest *outputs);
/* Waits for a copy that is under way. Returns it for the caller to close, or NO_COPY. */
int head_start_take(const char *key, const struct entry *entry);
/* Drops the copies of attempts that will not publish them. */
void head_starts_expire(struct controller *controller);

#endif
