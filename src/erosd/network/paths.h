/*
 * erosd's end of the network. A node may reach the controller by several paths, such as a LAN and a
 * VPN, so erosd listens at each of its addresses and reports on each path by itself.
 *
 * The rest of this folder learns about the network from the agents. link_measure.h has pairs of
 * nodes measure the link between them. traffic.h takes each node's count of what its jobs have
 * moved, and keeps it in the ledger (ledger.h). No attempt waits for any of this.
 */
#ifndef EROS_EROSD_NETWORK_PATHS_H
#define EROS_EROSD_NETWORK_PATHS_H

#include "erosd/state/controller.h"
#include "lib/net/server.h"

/* Serves the routes at Listen and at each of the controller's Addresses. */
int paths_serve(struct controller *controller, const struct route *routes, struct error *error);

/* From the eros command. */
int handle_paths(void *context, struct request *request, struct error *error);

#endif
