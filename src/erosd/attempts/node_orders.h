/* Spells out the orders in the reply to a node's report. Call with the controller's lock held. */
#ifndef EROS_EROSD_ATTEMPTS_NODE_ORDERS_H
#define EROS_EROSD_ATTEMPTS_NODE_ORDERS_H

#include "erosd/state/attempts.h"

/* What a node has said of one attempt. */
struct reported {
    const char *key;
    struct attempt_key parsed;
    struct local_report report;
    struct part *parts;
    int part_count;
};

/* For an attempt of the job whose latest is `attempt`. */
json_object *order_for(const struct controller *controller, const struct attempt *attempt,
                       const struct node *node, const struct reported *reported);
/* For a job of which nothing is kept any more or, if `is_lost`, of which erosd knows nothing. */
json_object *order_without_job(const struct controller *controller, const struct reported *reported,
                               bool is_lost);

#endif
