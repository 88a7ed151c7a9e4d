#include "lib/forecast/trace.h"

#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"

#define EPOCH_HOUR 72 /* 1970 began on a Thursday */
#define OFFSET_MAX 86400

static int possible_offset(int64_t utc_offset)
{
    return (int)MAX(-OFFSET_MAX, MIN(utc_offset, OFFSET_MAX));
}

static int64_t time_of(const struct trace *trace, int slot)
{
    return (trace->now / SLOT_SECONDS - (TRACE_SLOTS - 1) + slot) * SLOT_SECONDS;
}

/* The first sample at or after a time. */
static int slot_from(const struct trace *trace, int64_t time)
{
    int64_t first = time_of(trace, 0);
    int64_t elapsed = MIN(MAX(time, first), first + TRACE_SECONDS) - first;
    return (int)((elapsed + SLOT_SECONDS - 1) / SLOT_SECONDS);
}

void trace_start(struct trace *trace, int64_t now, int64_t utc_offset)
{
    trace->now = now;
    trace->utc_offset = possible_offset(utc_offset);
    memset(trace->seen, SEEN_NOTHING, sizeof trace->seen);
    memset(trace->clock_slots, trace->utc_offset / SLOT_SECONDS, sizeof trace->clock_slots);
}

void trace_add(struct trace *trace, const struct span *span)
{
    bool away = text_equal(span->state, SPAN_OFF) || text_equal(span->state, SPAN_OWNER);
    enum sight sight = away ? SEEN_AWAY : text_equal(span->state, SPAN_ON) ? SEEN_ON : SEEN_NOTHING;
    int end = slot_from(trace, span->until);
    for (int slot = slot_from(trace, span->since); slot < end; slot++) {
        trace->seen[slot] = sight;
        trace->clock_slots[slot] = (int8_t)(possible_offset(span->utc_offset) / SLOT_SECONDS);
    }
}

void trace_from_json(struct trace *trace, int64_t now, const json_object *history)
{
    trace_start(trace, now, json_integer(history, "utc_offset"));
    const json_object *spans = json_child(history, "spans");
    JSON_FOREACH (entry, spans) {
        struct span span = span_from_json(entry);
        trace_add(trace, &span);
    }
}

int64_t trace_hour(const struct trace *trace, int slot)
{
    return (time_of(trace, slot) + (int64_t)trace->clock_slots[slot] * SLOT_SECONDS) / 3600 +
           EPOCH_HOUR;
}

int hour_of_week(int64_t time, int64_t utc_offset)
{
    return (int)(((time + utc_offset) / 3600 + EPOCH_HOUR) % WEEK_HOURS);
}
