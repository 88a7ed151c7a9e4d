/* Totals for `eros metrics`, which outlast erosd. */
#ifndef EROS_EROSD_STATE_COUNTERS_H
#define EROS_EROSD_STATE_COUNTERS_H

#include "erosd/state/attempts.h"

/* The names are stored. These four are labelled by node. */
#define COUNTER_WAKES "wakes"
#define COUNTER_WAKE_SUCCESSES "wake_successes"
#define COUNTER_WAKE_FAILURES "wake_failures"
#define COUNTER_SLEEPS "sleeps"

#define COUNTER_ATTEMPTS_STARTED "attempts_started"
#define COUNTER_ATTEMPTS_ENDED "attempts_ended" /* by outcome */
#define COUNTER_FALLBACKS "fallbacks"
#define COUNTER_LOST_WORK "lost_work_seconds"

/* Each call is a write to the database. A failure is logged, and costs only that count. */
void counters_add(struct controller *controller, const char *name, const char *label,
                  int64_t amount);
/* An object of names, each an object of labels and their totals. */
json_object *counters_read(struct controller *controller, struct error *error);

/* Counts an attempt whose outcome has just become final. */
void counters_note_end(struct controller *controller, const struct attempt *attempt);

#endif
