/* Takes a node's heartbeat, and answers once its orders have changed or a while has passed. */
#ifndef EROS_EROSD_HEARTBEAT_H
#define EROS_EROSD_HEARTBEAT_H

#include "lib/net/server.h"

int handle_heartbeat(void *context, struct request *request, struct error *error);

#endif
