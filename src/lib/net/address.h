/* IPv4 and IPv6 addresses, and their numeric text. */
#ifndef EROS_NET_ADDRESS_H
#define EROS_NET_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>

#include "lib/base/error.h"

#define ADDRESS_SIZE INET6_ADDRSTRLEN

union address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
};

/* The two ends of a connection. */
struct ends {
    char local[ADDRESS_SIZE];
    char remote[ADDRESS_SIZE];
};

/* The first address of a host. For a name, this may wait for DNS. */
int address_find(union address *address, const char *host, int port, struct error *error);

/* Without the port. Gives "" for any other kind of address. */
void address_write(char text[ADDRESS_SIZE], const union address *address);

/* Unlike getpeername(), this answers before a connection is made and after it has closed. */
bool address_of_peer(union address *peer, int fd);

/* Both are "" unless the socket is connected over IP. */
struct ends ends_of_socket(int fd);
bool ends_equal(const struct ends *left, const struct ends *right);

/* The ends that the routing table would give a connection to a numeric address. Sends nothing. */
struct ends ends_towards(const char *remote);

#endif
