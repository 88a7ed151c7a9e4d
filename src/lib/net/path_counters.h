/*
 * What this process's connections have carried on each path, by the kernel's count. A path is a
 * pair of addresses. Each subflow of a Multipath TCP connection counts for its own.
 */
#ifndef EROS_NET_PATH_COUNTERS_H
#define EROS_NET_PATH_COUNTERS_H

#include <stdint.h>

#include "lib/net/address.h"

struct path_counters {
    int64_t bytes_sent; /* and acknowledged */
    int64_t bytes_received;
    int64_t retransmissions; /* segments that this end has sent again */
    int64_t round_trip_us;   /* smoothed, of a connection that has lately sent */
};

/*
 * Counts a socket from its start until path_counters_forget(), which must come before it is closed.
 * A subflow's counts go with it, so call this again after each transfer.
 */
void path_counters_watch(int fd);
void path_counters_forget(int fd);

/* Takes in what the open sockets have carried so far. */
void path_counters_refresh(void);
struct path_counters path_counters_of(const struct ends *ends);

#endif
