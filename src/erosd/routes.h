/*
 * erosd's HTTP interface. munge tells who sends each request, and a route that is open to any user
 * checks that user's rights itself. Each handler runs on its connection's thread, and its context
 * is the struct controller.
 */
#ifndef EROS_EROSD_ROUTES_H
#define EROS_EROSD_ROUTES_H

#include "lib/net/server.h"

extern const struct route controller_routes[];

#endif
