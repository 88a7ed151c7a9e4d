#include "lib/config/hours.h"

#include <sys/param.h>

#define DAY_SECONDS 86400
#define WEEK_SECONDS (7 * DAY_SECONDS)
#define EPOCH_DAY 3 /* 1970 began on a Thursday */

/* Since the span last started on that day of the week. */
static int seconds_into(const struct hours_span *span, int day, int64_t local_time)
{
    int64_t seconds = local_time + (int64_t)(EPOCH_DAY - day) * DAY_SECONDS - span->from * 60L;
    int rest = (int)(seconds % (int64_t)WEEK_SECONDS);
    return rest < 0 ? rest + WEEK_SECONDS : rest;
}

bool hours_include(const struct hours *hours, int64_t local_time)
{
    for (const struct hours_span *span = hours->spans; span < hours->spans + hours->count; span++)
        for (int day = 0; day < 7; day++)
            if (span->days >> day & 1 && seconds_into(span, day, local_time) < span->length * 60)
                return true;
    return false;
}

int hours_next_edge(const struct hours *hours, int64_t local_time)
{
    int nearest = WEEK_SECONDS;
    for (const struct hours_span *span = hours->spans; span < hours->spans + hours->count; span++)
        for (int day = 0; day < 7; day++) {
            int passed = seconds_into(span, day, local_time);
            int edge = passed < span->length * 60 ? span->length * 60 : WEEK_SECONDS;
            if (span->days >> day & 1)
                nearest = MIN(nearest, edge - passed);
        }
    return nearest;
}

bool hours_are_within(const struct hours *inner, const struct hours *outer)
{
    for (int time = 0; time < WEEK_SECONDS;
         time += MIN(hours_next_edge(inner, time), hours_next_edge(outer, time)))
        if (hours_include(inner, time) && !hours_include(outer, time))
            return false;
    return true;
}
