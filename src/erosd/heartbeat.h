/*
 * Nodes may stand behind a router, so erosd never calls them. It holds each heartbeat until the
 * node's orders have changed or a while has passed, and the agent then sends the next at once. So a
 * node learns news without delay, and a node that has gone is known by its silence.
 */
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
