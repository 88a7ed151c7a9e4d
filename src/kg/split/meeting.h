/* How the two nodes find each other. Either may start first. */
#ifndef EROS_KG_SPLIT_MEETING_H
#define EROS_KG_SPLIT_MEETING_H

#include "kg/options.h"
#include "kg/split/link.h"

struct meeting {
    const char *address; /* the graph node's HOST:PORT */
    double wait, timeout;
};

// clang-format off
#define MEETING_DEFAULTS {.wait = 300, .timeout = 10}
// clang-format on

#define MEETING_OPTIONS(meeting)                                                                   \
    OPTION_REQUIRED("graph-at", "HOST:PORT", &(meeting)->address, "where the graph node listens"), \
        OPTION_REAL("peer-wait", "SECONDS", &(meeting)->wait, 0, 1e6,                              \
                    "for the other node to start"),                                                \
        OPTION_REAL("peer-timeout", "SECONDS", &(meeting)->timeout, 1, 1e6,                        \
                    "of silence, after which the other node is lost")

/* Listens until the text node has proved itself. Anyone else is logged and turned away. */
struct link *meeting_host(const struct meeting *meeting, struct error *error);

struct link *meeting_join(const struct meeting *meeting, struct error *error);

#endif
