/* Counts and limits the sockets of one job with eBPF. The kernel undoes it all when we end. */
#ifndef EROS_TRAFFIC_SOCKETS_H
#define EROS_TRAFFIC_SOCKETS_H

#include "lib/base/error.h"
#include "lib/config/rates.h"

struct sockets;

struct sockets *sockets_create(struct error *error);
void sockets_destroy(struct sockets *sockets);

/* Watches this cgroup and those below it, in place of any before. The counts go on. */
int sockets_attach(struct sockets *sockets, const char *cgroup, struct error *error);

/* In bytes a second, or INFINITY. */
void sockets_allow(struct sockets *sockets, const double allowance[DIRECTION_COUNT]);

/* `program` is "" for sockets whose maker is unknown. */
typedef void sockets_reader(void *context, const char *program, enum direction direction,
                            int64_t bytes);
/* Tells what each program has moved since the last call. */
void sockets_read(struct sockets *sockets, sockets_reader *reader, void *context);

#endif
