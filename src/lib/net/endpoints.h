/*
 * Multipath TCP opens a second subflow only to an address that the kernel has been told to
 * announce. This tells it, by way of `ip mptcp`.
 */
#ifndef EROS_NET_ENDPOINTS_H
#define EROS_NET_ENDPOINTS_H

#include "lib/config/config.h"

/*
 * If eros.conf allows it, has this host announce its addresses to its Multipath TCP peers and
 * follow theirs. `node` is NULL for the controller. A thread keeps trying, and logs why it fails,
 * until every address exists. The settings are the whole host's, and last until it reboots.
 */
int endpoints_offer(const struct config *config, const struct node_config *node,
                    struct error *error);

#endif
