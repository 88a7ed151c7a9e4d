/* Takes a node's heartbeat, and answers once its orders have changed or a while has passed. */
#ifndef EROS_EROSD_HEARTBEAT_H
#define EROS_EROSD_HEARTBEAT_H

#include "erosd/state/controller.h"
#include "lib/net/server.h"

int handle_heartbeat(void *context, struct request *request, struct error *error);

/*
 * A step of the reconciler. A relay sends one magic packet for each reply, and a node may have to
 * be told to sleep again, so this has such nodes answered every second.
 */
int hurry_heartbeats(struct controller *controller, struct error *error);

#endif
