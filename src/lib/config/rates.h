/* Rates that may depend on the direction and the time of day: "5Mbit up 08:00-23:00, 50Mbit". */
#ifndef EROS_CONFIG_RATES_H
#define EROS_CONFIG_RATES_H

#include "lib/config/hours.h"
#include "lib/config/setting.h"

#define RATE_RULES_MAX 8

/* As the node sees it. */
enum direction {
    DOWN,
    UP,
    DIRECTION_COUNT,
};

struct rate_rule {
    int64_t bits_per_second;
    bool applies[DIRECTION_COUNT];
    struct hours hours; /* none means all day */
};

struct rates {
    int count;
    struct rate_rule rules[RATE_RULES_MAX];
};

/* For a struct rates. A key that is given again adds its rules. */
extern const struct setting_kind setting_rates;

/* The lowest that applies, in bytes a second, or INFINITY. `local_time` is as for hours. */
double rates_at(const struct rates *rates, enum direction direction, int64_t local_time);

#endif
