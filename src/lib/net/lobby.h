/*
 * Connections that wait between requests, on which root has never spoken. Anyone can open them, and
 * each has a thread. So past a limit the one that has waited longest is ended. To refuse the newest
 * instead would let a stranger keep the nodes out.
 */
#ifndef EROS_NET_LOBBY_H
#define EROS_NET_LOBBY_H

#include <stdbool.h>
#include <sys/queue.h>

struct seat {
    int connection;
    bool is_taken;
    TAILQ_ENTRY(seat) order;
};

void lobby_enter(struct seat *seat);
/* Call it before the socket is closed. Does nothing to a seat that is not taken. */
void lobby_leave(struct seat *seat);

#endif
