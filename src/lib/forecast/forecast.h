/*
 * When enough of some nodes will be on at once. Each node's last eight weeks are sampled (trace.h).
 * The traces are joined before anything is learnt, so that nodes which come and go together, or in
 * turns, are not taken to be independent. From the joined trace come the rates, by the hour of the
 * week, at which the missing nodes return (weekly.h). A Markov chain with those rates is then run
 * forward from now.
 *
 * What the owners have said goes before their habits. The past is read as if today's LendHours had
 * always held, and nothing is expected of a node outside them or before its pause ends. A node that
 * waits only for those is expected at that very moment, as far as it has stayed on at such times.
 */
#ifndef EROS_FORECAST_FORECAST_H
#define EROS_FORECAST_FORECAST_H

#include "lib/forecast/quorum.h"

struct week {
    int hours_seen;
    double chances[WEEK_HOURS]; /* that it is met at a moment of each hour, from Monday on */
};

/* False if there is too little history. */
bool forecast_week(struct week *week, const struct quorum *quorum);

/* Times are in seconds from now, and INT_MAX if they are over a week away. */
struct arrival {
    double chances[WEEK_SLOTS + 1]; /* that habits have met it by each quarter of an hour */
    int allowed_in;                 /* the terms rule it out before this */
    int due_in;                     /* when the terms themselves may meet it */
    double chance_when_due;
};

/* False if history and terms say too little. `now` may be a little later than the traces'. */
bool forecast_arrival(struct arrival *arrival, const struct quorum *quorum, int64_t now);

/* Beyond a week it gives the week's chance. */
double arrival_chance(const struct arrival *arrival, int seconds);
/* Seconds, in whole minutes, until the chance reaches a half; -1 if it does not within a week. */
int arrival_likely_in(const struct arrival *arrival);

#endif
