/* Listening sockets, which do not block. */
#ifndef EROS_NET_LISTEN_H
#define EROS_NET_LISTEN_H

#include <stdbool.h>

#include "lib/base/error.h"

/* A listener for Multipath TCP takes plain connections too. */
int listen_on_host(const char *host, int port, bool multipath, struct error *error);
/* Any user may connect to it. */
int listen_on_socket(const char *path, struct error *error);

#endif
