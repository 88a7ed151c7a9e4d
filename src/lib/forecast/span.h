/* A time for which a node stayed in one state. Nothing is known of the time between spans. */
#ifndef EROS_FORECAST_SPAN_H
#define EROS_FORECAST_SPAN_H

#include "lib/base/json.h"

#define SPAN_ON "on"
#define SPAN_OFF "off"
#define SPAN_OWNER "owner" /* on, but its owner has it */
#define SPAN_HOURS "hours" /* on, but outside its LendHours */
/* These two say nothing of the owner's habits. */
#define SPAN_WOKEN "woken"
#define SPAN_UNFIT "unfit"

struct span {
    int64_t since;
    int64_t until;
    const char *state;
    int64_t utc_offset; /* of the node's clock, in seconds */
};

json_object *span_to_json(const struct span *span);
/* The state lives as long as the object. */
struct span span_from_json(const json_object *object);

/* A new array, in which the owner's use cannot be told from the node's being off. */
json_object *spans_without_owner(const json_object *spans);

#endif
