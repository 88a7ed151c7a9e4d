/* A node's last weeks, sampled each quarter of an hour: all that the forecast learns from. */
#ifndef EROS_FORECAST_TRACE_H
#define EROS_FORECAST_TRACE_H

#include "lib/config/lending.h"
#include "lib/forecast/span.h"

#define SLOT_SECONDS 900
#define SLOTS_AN_HOUR 4
#define WEEK_HOURS 168
#define WEEK_SLOTS 672
#define TRACE_WEEKS 8
#define TRACE_SLOTS (TRACE_WEEKS * WEEK_SLOTS)
#define TRACE_SECONDS ((int64_t)TRACE_SLOTS * SLOT_SECONDS)
/* With less than this seen, nothing is forecast. */
#define LEAST_HOURS 120

enum sight {
    SEEN_NOTHING,
    SEEN_AWAY,
    SEEN_ON,
    SEEN_UNLENT, /* on, at a time that today's LendHours leave out */
};

/* Habits follow the owner's wall clock, so each sample keeps the offset that it had then. */
struct trace {
    int64_t now;
    int utc_offset; /* now */
    struct lending lending;
    bool awaits_terms; /* it is on, and only its hours or a pause that has an end keep it out */
    uint8_t seen[TRACE_SLOTS];
    int8_t clock_slots[TRACE_SLOTS];
};

void trace_start(struct trace *trace, int64_t now, int64_t utc_offset);
/* The past is judged by today's hours, so set `lending` first. */
void trace_add(struct trace *trace, const struct span *span);
/* Takes a lending's keys, "awaits_terms" and "spans", as erosd gives them. */
void trace_from_json(struct trace *trace, int64_t now, const json_object *history);

/* When a sample was taken, in hours of the node's clock since a Monday's midnight. */
int64_t trace_hour(const struct trace *trace, int slot);
/* The hour of the week, from Monday's midnight, of a time on a clock with this offset. */
int hour_of_week(int64_t time, int64_t utc_offset);

#endif
