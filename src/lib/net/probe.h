/*
 * Measures the link between two nodes. Each shows the other a munge credential of root's for the
 * token that erosd gave both. The caller then times ever larger blocks, one way and the other.
 */
#ifndef EROS_NET_PROBE_H
#define EROS_NET_PROBE_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"

#define PROBE_SECONDS 15
#define PROBE_BLOCK_MAX (4 << 20) /* so a little under twice this goes each way */

struct probe {
    const char *token;
    const char *address; /* of the node that answers */
    int port;
    /* Asked many times a second. A text ends the probe, and is its error. */
    const char *(*objection)(void *context);
    void *context;
};

struct link_figures {
    int64_t bits_per_second; /* in the slower direction */
    int64_t round_trip_us;
};

int probe_call(const struct probe *probe, struct link_figures *figures, struct error *error);

/* Listens until it has served the one caller, and for PROBE_SECONDS at most. */
int probe_answer(const struct probe *probe, struct error *error);

#endif
