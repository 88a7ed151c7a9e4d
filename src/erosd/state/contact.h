/*
 * The paths over which a node's heartbeats come. An agent sends them on each path at once, so they
 * may overtake each other, and one path may fall silent while the node goes on. Call with the
 * controller's lock held.
 */
#ifndef EROS_EROSD_STATE_CONTACT_H
#define EROS_EROSD_STATE_CONTACT_H

#include <stdatomic.h>

#include "erosd/state/node.h"
#include "lib/net/address.h"

#define PATHS_MAX 8

struct path {
    struct ends ends;
    double heard_at;
    bool is_silent;
    int64_t failovers;             /* times that it fell silent while another carried on */
    int64_t agent_retransmissions; /* the sum, over restarts of the agent */
    int64_t last_reported;
};

struct contact {
    pthread_cond_t news; /* its held heartbeats wait for this */
    bool is_hurried;     /* they are answered every second */
    int64_t sequence;    /* of the newest heartbeat */
    int64_t report_sequence;
    char report_boot_id[BOOT_ID_SIZE];
    struct path paths[PATHS_MAX];
    int path_count;
    char slurm_address[ADDRESS_SIZE]; /* its NodeAddr; "" until that has been looked up */
    double look_up_at;
    atomic_bool may_have_moved; /* it is back, and has not been looked up since */
    atomic_uint slurm_index;    /* where Slurm last listed it; a hint, which needs no lock */
};

/* Notes a heartbeat's path. False if a later heartbeat has overtaken it. */
bool contact_hear(struct controller *controller, struct node *node, const struct ends *ends,
                  const json_object *heartbeat);

#endif
