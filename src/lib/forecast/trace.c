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
    trace->lending = (struct lending){.zone.utc_offset = trace->utc_offset};
    trace->awaits_terms = false;
    memset(trace->seen, SEEN_NOTHING, sizeof trace->seen);
    memset(trace->clock_slots, trace->utc_offset / SLOT_SECONDS, sizeof trace->clock_slots);
}

static enum sight sight_of(const struct span *span)
{
    if (text_list_has(SPAN_OFF "," SPAN_OWNER, span->state))
        return SEEN_AWAY;
    return text_list_has(SPAN_ON "," SPAN_HOURS, span->state) ? SEEN_ON : SEEN_NOTHING;
}

void trace_add(struct trace *trace, const struct span *span)
{
    const struct lend_hours *lent = &trace->lending.hours;
    enum sight sight = sight_of(span);
    int end = slot_from(trace, span->until);
    for (int slot = slot_from(trace, span->since); slot < end; slot++) {
        int64_t local_time = time_of(trace, slot) + possible_offset(span->utc_offset);
        bool is_unlent =
            sight == SEEN_ON && *lent->text && !hours_include(&lent->hours, local_time);
        trace->seen[slot] = is_unlent ? SEEN_UNLENT : sight;
        trace->clock_slots[slot] = (int8_t)(possible_offset(span->utc_offset) / SLOT_SECONDS);
    }
}

void trace_from_json(struct trace *trace, int64_t now, const json_object *history)
{
    struct lending lending;
    lending_from_json(&lending, history);
    trace_start(trace, now, zone_offset_at(&lending.zone, now));
    trace->lending = lending;
    trace->awaits_terms = json_flag(history, "awaits_terms");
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
