/* Which of the controller's addresses this host may use. */
#ifndef EROS_NET_REACH_H
#define EROS_NET_REACH_H

#include "lib/config/config.h"
#include "lib/net/client.h"

bool addresses_include(const struct addresses *addresses, const char *address);

/*
 * Whether the route to an address starts from one that eros.conf lists. Otherwise this host is not
 * on that network, and its default route would carry our requests to strangers.
 */
bool is_within_reach(const struct config *config, const char *address);

/* A client for erosd over every path within reach, or else by the name in Controller.
 * `config` must outlast it. */
struct client client_for_controller(const struct config *config);

/*
 * The same, once a process, for a new client that was made from a job's record. If eros.conf names
 * that controller, its Port wins, since the job may have waited while it changed.
 */
void client_use_paths_of_host(struct client *client);

#endif
