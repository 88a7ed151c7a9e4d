/*
 * Decides how fast each job may move bytes in one direction. The rest of this folder measures for
 * it (interfaces.h, sockets.h, queue_probe.h), enforces its allowances (pacer.h, sockets.h), and
 * keeps the sums for erosd (records.h).
 *
 * Jobs are slowed for two reasons: the node's RateLimit and, with AutoThrottle, a saturated link. A
 * link counts as saturated when its queue grows or it carries nearly its LinkRate. The heaviest job
 * is then held to what the owner and the others leave of it, until it has been calm for a while.
 * Checkpoints are served first, then light jobs, then heavy ones, and equals share evenly.
 *
 * It does no I/O and reads no clock, so a test can run it on a simulated link. Rates are in bytes a
 * second, and INFINITY means no limit.
 */
#ifndef EROS_TRAFFIC_THROTTLE_H
#define EROS_TRAFFIC_THROTTLE_H

#include <stdbool.h>

enum flow {
    FLOW_CHECKPOINTS,
    FLOW_FILES, /* inputs, outputs and the log */
    FLOW_SOCKETS,
    FLOW_COUNT,
};

enum restraint {
    RESTRAINT_NONE,
    RESTRAINT_LIMIT, /* it has reached its share of the node's limit */
    RESTRAINT_HEAVY, /* it was the heaviest on a saturated link */
};

/* One job's part. */
struct share {
    struct share *next;
    double moved[FLOW_COUNT]; /* bytes since the last step, which clears them */

    double allowance[FLOW_COUNT];
    enum restraint restraint;

    /* The throttle's own. */
    double rate[FLOW_COUNT];
    double weight;
    double calm_seconds;
};

/* What has been seen since the last step. */
struct observation {
    double seconds;
    double wire_bytes; /* by the interfaces' counters */
    double header_bytes;
    bool queueing; /* round trips take longer than on an idle link */
    double limit;
    double capacity; /* as the admin has declared it */
    bool automatic;
};

/* Starts zeroed. */
struct throttle {
    double wire_rate;
    double foreign_rate; /* what is not our jobs' */
    double saturated_seconds;
    double capacity; /* as believed while we hold back for the link's sake; else 0 */
    double first_capacity;
    double calm_seconds;
};

void throttle_step(struct throttle *throttle, const struct observation *seen, struct share *shares);

#endif
