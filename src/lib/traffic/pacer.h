/* A token bucket whose rate may change at any moment. Starts zeroed. */
#ifndef EROS_TRAFFIC_PACER_H
#define EROS_TRAFFIC_PACER_H

#include <math.h>

struct pacer {
    double debt; /* bytes moved ahead of the rate */
    double settled_at;
};

/* Adds bytes, which may be 0. Returns how many seconds ahead of the rate it then is. */
static inline double pacer_add(struct pacer *pacer, double bytes, double rate, double now)
{
    pacer->debt = isinf(rate) ? 0 : fmax(0, pacer->debt - (now - pacer->settled_at) * rate) + bytes;
    pacer->settled_at = now;
    return pacer->debt / rate;
}

#endif
