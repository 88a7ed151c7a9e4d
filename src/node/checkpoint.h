/* A commit copies the checkpoint folder aside, so that the job can go on while it is uploaded. */
#ifndef EROS_NODE_CHECKPOINT_H
#define EROS_NODE_CHECKPOINT_H

#include "net/server.h"
#include "node/guest.h"

/* Serves `eros checkpoint`. The context is the struct agent. */
int handle_commit(void *context, struct request *request, struct error *error);

/* Uploads the latest commit; any that it has overtaken is skipped. Call without the lock. */
int checkpoint_upload(struct guest *guest, struct client *client, struct error *error);

#endif
