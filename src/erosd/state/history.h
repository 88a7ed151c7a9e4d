/*
 * Each node's states over time, from which the forecast learns. A span is written when it ends, and
 * once a minute until then. A time in which erosd was not looking stays a gap, so that it is not
 * taken for the node's absence.
 */
#ifndef EROS_EROSD_STATE_HISTORY_H
#define EROS_EROSD_STATE_HISTORY_H

#include "erosd/state/node.h"

/* A step of the reconciler, without the lock. */
int record_history(struct controller *controller, struct error *error);

/* For trace_from_json(): its terms, and the "spans" that last beyond `since`. Hold the lock. */
json_object *history_of(struct controller *controller, const struct node *node, int64_t since,
                        struct error *error);

#endif
