/*
 * Hours of the week, as people type them: "22:00-07:00", "6pm to 8am", "Mon-Fri 18-8, Sat-Sun",
 * "weekends" or "Fri 18:00 - Mon 08:00".
 *
 * Hours without days hold on every day, and days without hours are whole. A span that crosses
 * midnight belongs to the day on which it starts. A whole day before such a day runs on until that
 * span's end, so that "Mon-Fri 18-8, Sat-Sun" has no gap on Monday morning.
 */
#ifndef EROS_CONFIG_HOURS_H
#define EROS_CONFIG_HOURS_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"

#define SPANS_MAX 16
#define FIRST_MONDAY 345600 /* of 1970, as a time */
#define HOURS_FORM                                                                                 \
    "hours that can be read in one way only, such as 18:00-08:00, 6pm-8am or "                     \
    "'Mon-Fri 18-8, Sat-Sun'"

struct hours {
    int count;
    struct hours_span {
        uint16_t days;   /* on which it starts; Monday is bit 0 */
        uint16_t from;   /* minutes after midnight */
        uint16_t length; /* in minutes */
    } spans[SPANS_MAX];
};

/* An empty text has no hours. */
int hours_parse(const char *text, struct hours *hours, struct error *error);

/* `local_time` is a time_t plus the zone's offset. */
bool hours_include(const struct hours *hours, int64_t local_time);
/* Seconds until a span next starts or ends. Nothing changes before that; a week at most. */
int hours_next_edge(const struct hours *hours, int64_t local_time);
bool hours_are_within(const struct hours *inner, const struct hours *outer);

#endif
