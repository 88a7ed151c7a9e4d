/*
 * Has the links between nodes measured. Both nodes get the order with their heartbeats' replies,
 * and one calls the other. Only one link is measured at a time, since two might share a line. That
 * is done while the nodes are idle, unless a job needs the figure.
 */
#ifndef EROS_EROSD_NETWORK_LINK_MEASURE_H
#define EROS_EROSD_NETWORK_LINK_MEASURE_H

#include "erosd/state/node.h"
#include "lib/net/server.h"

/* A step of the reconciler, without the lock. */
int measure_links(struct controller *controller, struct error *error);

/* Has this pair measured now, if both nodes are free for it and it has not just failed. */
void link_measure_want(struct controller *controller, const char *first, const char *second);
/* Adds the node's part, if it has one, to a heartbeat's reply. Call with the lock held. */
void link_measure_ask(json_object *reply, const struct node *node);

/* From eros-agent: what came of it. */
int handle_link(void *context, struct request *request, struct error *error);
/* From the eros command: measures a pair now, and answers once that is done. */
int handle_measure(void *context, struct request *request, struct error *error);

#endif
