/*
 * The counters of the interfaces by which packets leave this machine. A VPN, bridge or VLAN is left
 * out, since its packets pass one of those too.
 */
#ifndef EROS_TRAFFIC_INTERFACES_H
#define EROS_TRAFFIC_INTERFACES_H

#include "lib/config/rates.h"

#define INTERFACES_MAX 32

struct wire_bytes {
    int64_t total[DIRECTION_COUNT];
    int64_t headers[DIRECTION_COUNT]; /* of the total; reckoned from the number of packets */
};

struct interfaces {
    int count;
    struct interface {
        int index;
        struct wire_bytes bytes;
    } items[INTERFACES_MAX];
};

/* What has passed since `last`, which it updates. An interface counts from its second sighting. */
struct wire_bytes interfaces_advance(struct interfaces *last);

#endif
