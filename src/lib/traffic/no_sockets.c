/* Stands in for sockets.c in a build without libbpf. */
#include "lib/traffic/sockets.h"

#include <stddef.h>

struct sockets *sockets_create(struct error *error)
{
    error_set(error, 0, "eros-agent was built without libbpf");
    return NULL;
}

void sockets_destroy(struct sockets *sockets)
{
    (void)sockets;
}

int sockets_attach(struct sockets *sockets, const char *cgroup, struct error *error)
{
    (void)sockets, (void)cgroup, (void)error;
    return -1;
}

void sockets_allow(struct sockets *sockets, const double allowance[DIRECTION_COUNT])
{
    (void)sockets, (void)allowance;
}

void sockets_read(struct sockets *sockets, sockets_reader *reader, void *context)
{
    (void)sockets, (void)reader, (void)context;
}
