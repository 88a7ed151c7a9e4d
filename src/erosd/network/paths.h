/* erosd's end of the paths to the nodes. */
#ifndef EROS_EROSD_NETWORK_PATHS_H
#define EROS_EROSD_NETWORK_PATHS_H

#include "erosd/state/controller.h"
#include "lib/net/server.h"

/* Serves the routes at Listen and at each of the controller's Addresses. */
int paths_serve(struct controller *controller, const struct route *routes, struct error *error);

/* From the eros command. */
int handle_paths(void *context, struct request *request, struct error *error);

#endif
