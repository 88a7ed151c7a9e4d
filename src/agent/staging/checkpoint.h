/* A commit copies the checkpoint folder aside, so that the job can go on while it is uploaded. */
#ifndef EROS_AGENT_STAGING_CHECKPOINT_H
#define EROS_AGENT_STAGING_CHECKPOINT_H

#include "agent/state/local_attempt.h"
#include "lib/net/server.h"
#include "lib/stage/manifest.h"

/* Serves `eros checkpoint`. The context is the struct agent. */
int handle_commit(void *context, struct request *request, struct error *error);

/* Uploads the latest commit; any that it has overtaken is skipped. Call without the lock. */
int checkpoint_upload(struct local_attempt *attempt, struct client *client, struct error *error);

/* The digests of the large files in this job's last checkpoint on this node. May be NULL. */
json_object *checkpoint_earlier_files(const struct local_attempt *attempt);
/* Makes a checkpoint in the cache the one that the function above names. */
void checkpoint_note_cached(const struct local_attempt *attempt, const struct manifest *files);
/* Leaves the last commit in the cache, in case the job comes back. Call without the lock. */
void checkpoint_keep(struct local_attempt *attempt);

#endif
