/*
 * When enough of some nodes will be on at once. Their traces are joined before anything is learnt,
 * so that nodes which come and go together, or in turns, are not taken to be independent.
 */
#ifndef EROS_FORECAST_FORECAST_H
#define EROS_FORECAST_FORECAST_H

#include "lib/forecast/trace.h"

struct candidate {
    const struct trace *trace;
    bool required;
    bool is_on; /* now */
};

/* Met while `count` candidates are on. Their traces share a `now`; the first's clock counts. */
struct quorum {
    const struct candidate *candidates;
    int candidate_count;
    int count;
};

struct week {
    int hours_seen;
    double chances[WEEK_HOURS]; /* that it is met at a moment of each hour, from Monday on */
};

/* False if there is too little history. */
bool forecast_week(struct week *week, const struct quorum *quorum);

/* The chance that it has been met by each quarter of an hour from now. */
struct arrival {
    double chances[WEEK_SLOTS + 1];
};

/* False if there is too little history. `now` may be a little later than the traces'. */
bool forecast_arrival(struct arrival *arrival, const struct quorum *quorum, int64_t now);

/* Beyond a week it gives the week's chance. */
double arrival_chance(const struct arrival *arrival, int seconds);
/* Seconds, in whole minutes, until the chance reaches a half; -1 if it does not within a week. */
int arrival_likely_in(const struct arrival *arrival);

#endif
