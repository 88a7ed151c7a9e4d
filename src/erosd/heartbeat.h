/* Takes a node's heartbeat, and answers with what the node should be doing. */
#ifndef EROS_EROSD_HEARTBEAT_H
#define EROS_EROSD_HEARTBEAT_H

#include "lib/net/server.h"

int handle_heartbeat(void *context, struct request *request, struct error *error);

#endif
