/* erosd's HTTP interface. Each handler's context is the struct controller. */
#ifndef EROS_EROSD_ROUTES_H
#define EROS_EROSD_ROUTES_H

#include "lib/net/server.h"

extern const struct route controller_routes[];

#endif
