/* Tells a saturated link by its queue: round trips take longer than they do at best. */
#ifndef EROS_TRAFFIC_QUEUE_PROBE_H
#define EROS_TRAFFIC_QUEUE_PROBE_H

#include <stdbool.h>

/* Starts zeroed. */
struct queue_probe {
    double best[2]; /* in this period and in the one before */
    double period_end;
    int late_in_a_row;
    double sampled_at;
};

/* The seconds that a TCP handshake takes by the kernel's own clock, or -1. Blocks a few seconds. */
double handshake_seconds(const char *host, int port);

void queue_probe_add(struct queue_probe *probe, double round_trip, double now);
bool queue_probe_sees_queue(const struct queue_probe *probe, double now);

#endif
