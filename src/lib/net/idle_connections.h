/*
 * Connections that wait between requests, on which root has never spoken. Anyone can open them, and
 * each has a thread. So past a limit the one that has waited longest is ended. To refuse the newest
 * instead would let a stranger keep the nodes out.
 */
#ifndef EROS_NET_IDLE_CONNECTIONS_H
#define EROS_NET_IDLE_CONNECTIONS_H

#include <stdbool.h>
#include <sys/queue.h>

struct idle_connection {
    int connection;
    bool is_listed;
    TAILQ_ENTRY(idle_connection) order;
};

void idle_connections_add(struct idle_connection *idle);
/* Call it before the socket is closed. Does nothing to one that is not listed. */
void idle_connections_remove(struct idle_connection *idle);

#endif
