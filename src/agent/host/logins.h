/* A node is not put to sleep under someone who is logged in, at its screen or over the network. */
#ifndef EROS_AGENT_HOST_LOGINS_H
#define EROS_AGENT_HOST_LOGINS_H

#include <stdbool.h>

/* True also when that cannot be ruled out. For one thread at a time. */
bool someone_is_logged_in(void);

#endif
