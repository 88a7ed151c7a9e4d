/* The nodes that something needs, and what their owners' terms say of them beforehand. */
#ifndef EROS_FORECAST_QUORUM_H
#define EROS_FORECAST_QUORUM_H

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

/*
 * These give the seconds from `time` until something first holds, or INT_MAX if that is beyond
 * `limit`. A pause without an end says nothing, since its owner may resume at any time.
 */
/* Enough candidates are lent, whether they are on or not. */
int quorum_allowed_in(const struct quorum *quorum, int64_t time, int limit);
/* Enough of those that are on now are lent. */
int quorum_due_in(const struct quorum *quorum, int64_t time, int limit);

/* The share of this hour of the week, from Monday on, for which LendHours allow it. */
double quorum_share_of_hour(const struct quorum *quorum, int hour);

#endif
