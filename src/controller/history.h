/* Each node's states over time, in the database. */
#ifndef EROS_CONTROLLER_HISTORY_H
#define EROS_CONTROLLER_HISTORY_H

#include "controller/node.h"
#include "net/server.h"

/* A step of the reconciler, without the lock. */
int record_history(struct controller *controller, struct error *error);

/* {"utc_offset": SECONDS, "spans": [...]}: what has lasted beyond `since`. Hold the lock. */
json_object *history_of(struct controller *controller, const struct node *node, int64_t since,
                        struct error *error);

/* GET /v1/nodes/NAME/history/SINCE */
int handle_node_history(void *context, struct request *request, struct error *error);
/* GET /v1/history/SINCE: the attempts that have lasted beyond it. */
int handle_attempt_history(void *context, struct request *request, struct error *error);

#endif
