/* One connection that outlasts the loss of any of its paths, where both kernels can do that. */
#ifndef EROS_NET_MULTIPATH_H
#define EROS_NET_MULTIPATH_H

#include <netinet/in.h>
#include <sys/socket.h>

/* A stream socket: Multipath TCP where the kernel has it, else TCP. Either works with any peer. */
static inline int multipath_socket(int family, int flags)
{
    int fd = socket(family, SOCK_STREAM | flags, IPPROTO_MPTCP);
    return fd >= 0 ? fd : socket(family, SOCK_STREAM | flags, 0);
}

#endif
