/* What an attempt's state means for its nodes, its launcher and its job. These only read it. */
#ifndef EROS_EROSD_MACHINE_ORDERS_H
#define EROS_EROSD_MACHINE_ORDERS_H

#include "erosd/machine/step.h"

/* For the job's attempt `number` on a node. The caller chooses the peer. */
struct order attempt_order(const struct attempt *attempt, int64_t number, const char *node,
                           const struct view *view);
/* For a part that the node has just reported. */
enum wish attempt_wish(const struct attempt *attempt, const struct part *part, const char *node,
                       const struct view *view);
/* Whether the node is to hear of the attempt even if it has reported nothing of it. */
bool attempt_invites(const struct attempt *attempt, const char *node);
/* Whether the node's reports concern the attempt even if they do not name its job. */
bool attempt_involves(const struct attempt *attempt, const char *node);

enum launch_verdict {
    LAUNCH_WAIT,
    LAUNCH_RUN,
    LAUNCH_EXIT,
};

/* What its launcher is to do, and with which status it exits. */
enum launch_verdict attempt_verdict(const struct attempt *attempt, bool is_terminated,
                                    int64_t *wait_status);

/* Whether its requeued job is to stay pending, since only its results are lacking. */
bool attempt_awaits_results(const struct attempt *attempt);
/* One of the nodes that they are on, if any is not present. */
const char *attempt_node_away_with_results(const struct attempt *attempt, const struct view *view);
bool attempt_has_all_results(const struct attempt *attempt, const struct view *view);

/* Home, or on a node that is present. The context is the struct view. */
bool listing_is_in_reach(const struct listing *listing, const void *view);
bool listing_is_fit_to_start_from(const struct listing *listing, const void *view);
/* Files that the job wrote, and that have not reached the submit directory. */
bool listing_is_undelivered(const struct listing *listing);

#endif
