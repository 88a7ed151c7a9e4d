/* Spans of the day, such as "22:00-07:00, 12-13" or "10pm to 7am". */
#ifndef EROS_CONFIG_HOURS_H
#define EROS_CONFIG_HOURS_H

#include <stdbool.h>
#include <stdint.h>

#define SPANS_MAX 4

struct hours {
    int count;
    struct {
        int from, until; /* minutes after midnight */
    } spans[SPANS_MAX];
};

bool hours_parse(const char *text, struct hours *hours);
/* `local_time` is a time_t plus the zone's offset. */
bool hours_include(const struct hours *hours, int64_t local_time);

#endif
