/* What the eBPF programs and their loader share. Arrays of two are by enum direction. */
#ifndef EROS_TRAFFIC_SOCKETS_MAPS_H
#define EROS_TRAFFIC_SOCKETS_MAPS_H

#include <linux/types.h>

#define PROGRAM_NAME_SIZE 16
/* Further programs of a job share the entry with the empty name. */
#define PROGRAMS_MAX 128

struct program_name {
    char text[PROGRAM_NAME_SIZE];
};

struct program_bytes {
    __u64 moved[2];
};

struct socket_rules {
    __u64 network;             /* the cookie of the node's network namespace; 0 if unknown */
    __u64 bytes_per_second[2]; /* 0 for no limit */
};

#endif
