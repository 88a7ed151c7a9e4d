/* Learns how the rate of some event depends on the hour of the week, as far as the data show it. */
#ifndef EROS_FORECAST_WEEKLY_H
#define EROS_FORECAST_WEEKLY_H

#include "lib/forecast/trace.h"

/* A trace and the most by which its clock can have moved, in whole weeks. */
#define OBSERVED_HOURS ((TRACE_WEEKS + 1) * WEEK_HOURS)

/* Start with it zeroed. */
struct observations {
    struct count {
        uint16_t hits;
        uint16_t trials;
    } hours[OBSERVED_HOURS];
};

/* `hour` is as from trace_hour(). An observation that covers several samples counts for each. */
void observations_add(struct observations *observed, int64_t hour, bool hit, int samples);

void weekly_rates(double rates[WEEK_HOURS], const struct observations *observed);

#endif
