/* What sets `eros-kg text` and `eros-kg split` apart. Both run the same commands. */
#ifndef EROS_KG_TEXT_GRAPH_ACCESS_H
#define EROS_KG_TEXT_GRAPH_ACCESS_H

#include "kg/graph/branch.h"
#include "lib/base/options.h"

struct team;

/* How a command reaches the graph branch and other nodes: its options for that, and their use. */
struct graph_access {
    const char *variant; /* "text" or "split", as answers are signed */
    struct option_spec options[5];
    /* Leaves `*branch` NULL if the options ask for none. */
    int (*open)(const struct graph_access *access, struct device *device,
                struct graph_branch **branch, struct error *error);
    const void *settings;
    struct team *team; /* NULL in one process */
};

/* These must end a table, since those that are not used do. */
#define GRAPH_ACCESS_OPTIONS(access)                                                               \
    (access)->options[0], (access)->options[1], (access)->options[2], (access)->options[3],        \
        (access)->options[4]

#endif
