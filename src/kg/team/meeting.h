/*
 * How two nodes find each other. One listens and the other calls until it is answered, so either
 * may start first. The link begins once the handshake has shown that one user runs both.
 */
#ifndef EROS_KG_TEAM_MEETING_H
#define EROS_KG_TEAM_MEETING_H

#include <pthread.h>

#include "kg/team/link.h"
#include "lib/base/options.h"

struct meeting {
    const char *address; /* HOST:PORT of the side that listens; it must have been checked */
    const char *role;    /* of the other side, for the log: "graph node", "leader" */
    double wait, timeout;
};

// clang-format off
#define MEETING_DEFAULTS {.wait = 300, .timeout = 10}
#define CALL_DEFAULTS {.lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1}
// clang-format on

#define MEETING_OPTIONS(meeting)                                                                   \
    OPTION_REAL("peer-wait", "SECONDS", &(meeting)->wait, 0, 1e6, "for another node to start"),    \
        OPTION_REAL("peer-timeout", "SECONDS", &(meeting)->timeout, 1, 1e6,                        \
                    "of silence, after which another node is lost")

int meeting_check_address(const char *option, const char *address, struct error *error);

/* Listens until a caller has proved itself. Anyone else is logged and turned away. */
struct link *meeting_host(const struct meeting *meeting, struct error *error);

/* Lets another thread end a meeting_join. */
struct call {
    pthread_mutex_t lock;
    int fd;
    bool cancelled;
};

struct link *meeting_join(const struct meeting *meeting, struct call *call, struct error *error);
void call_cancel(struct call *call);

#endif
