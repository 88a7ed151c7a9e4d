#include "lib/forecast/quorum.h"

#include <limits.h>
#include <sys/param.h>

#define HOUR 3600

typedef bool counts_t(const struct candidate *candidate, int64_t time);

static struct lending terms_of(const struct candidate *candidate)
{
    struct lending lending = candidate->trace->lending;
    if (lending.paused_until == FOR_EVER)
        lending.paused_until = 0;
    return lending;
}

static bool has_hours(const struct candidate *candidate, int64_t time)
{
    return lending_has_hours(&candidate->trace->lending, time);
}

static bool is_lent(const struct candidate *candidate, int64_t time)
{
    struct lending lending = terms_of(candidate);
    return lending_is_open(&lending, time);
}

static bool is_on_and_lent(const struct candidate *candidate, int64_t time)
{
    return (candidate->is_on || candidate->trace->awaits_terms) && is_lent(candidate, time);
}

static bool is_met(const struct quorum *quorum, counts_t *counts, int64_t time)
{
    int count = 0;
    for (int i = 0; i < quorum->candidate_count; i++) {
        if (counts(&quorum->candidates[i], time))
            count++;
        else if (quorum->candidates[i].required)
            return false;
    }
    return count >= quorum->count;
}

static int64_t next_edge(const struct quorum *quorum, int64_t time)
{
    int64_t nearest = FOR_EVER;
    for (int i = 0; i < quorum->candidate_count; i++) {
        struct lending lending = terms_of(&quorum->candidates[i]);
        int64_t edge = lending_next_edge(&lending, time);
        nearest = MIN(nearest, edge);
    }
    return nearest;
}

static int met_in(const struct quorum *quorum, counts_t *counts, int64_t from, int limit)
{
    for (int64_t time = from; time <= from + limit; time = next_edge(quorum, time))
        if (is_met(quorum, counts, time))
            return (int)(time - from);
    return INT_MAX;
}

int quorum_allowed_in(const struct quorum *quorum, int64_t time, int limit)
{
    return met_in(quorum, is_lent, time, limit);
}

int quorum_due_in(const struct quorum *quorum, int64_t time, int limit)
{
    return met_in(quorum, is_on_and_lent, time, limit);
}

double quorum_share_of_hour(const struct quorum *quorum, int hour)
{
    const struct trace *clock = quorum->candidates->trace;
    int ahead = (hour - hour_of_week(clock->now, clock->utc_offset) + WEEK_HOURS) % WEEK_HOURS;
    int64_t start = clock->now - (clock->now + clock->utc_offset) % HOUR + (int64_t)ahead * HOUR;
    start -= zone_offset_at(&clock->lending.zone, start) - clock->utc_offset;
    int allowed = 0;
    for (int slot = 0; slot < SLOTS_AN_HOUR; slot++)
        allowed += is_met(quorum, has_hours, start + (int64_t)slot * SLOT_SECONDS);
    return (double)allowed / SLOTS_AN_HOUR;
}
