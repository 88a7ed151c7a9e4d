#include "lib/net/address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#define DISCARD_PORT 9

int address_find(union address *address, const char *host, int port, struct error *error)
{
    char service[8];
    struct addrinfo *found;
    TEXT_PUT(service, "%d", port);
    int status = getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0)
        return fail(error, "cannot find the address of %s: %s", host, gai_strerror(status));
    memset(address, 0, sizeof *address);
    memcpy(address, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return 0;
}

void address_write(char text[ADDRESS_SIZE], const union address *address)
{
    const struct in6_addr *ipv6 = &address->ipv6.sin6_addr;
    *text = '\0';
    if (address->any.sa_family == AF_INET)
        inet_ntop(AF_INET, &address->ipv4.sin_addr, text, ADDRESS_SIZE);
    else if (address->any.sa_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(ipv6))
        inet_ntop(AF_INET, &ipv6->s6_addr32[3], text, ADDRESS_SIZE);
    else if (address->any.sa_family == AF_INET6)
        inet_ntop(AF_INET6, ipv6, text, ADDRESS_SIZE);
}

bool address_of_peer(union address *peer, int fd)
{
    int family = AF_UNSPEC;
    getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
    socklen_t size = family == AF_INET ? sizeof peer->ipv4 : sizeof peer->ipv6;
    return (family == AF_INET || family == AF_INET6) &&
           getsockopt(fd, SOL_SOCKET, SO_PEERNAME, peer, &size) == 0;
}

struct ends ends_of_socket(int fd)
{
    struct ends ends = {0};
    union address local = {0};
    union address remote = {0};
    if (getpeername(fd, &remote.any, &(socklen_t){sizeof remote}) == 0 &&
        getsockname(fd, &local.any, &(socklen_t){sizeof local}) == 0) {
        address_write(ends.local, &local);
        address_write(ends.remote, &remote);
    }
    return ends;
}

bool ends_equal(const struct ends *left, const struct ends *right)
{
    return text_equal(left->remote, right->remote) && text_equal(left->local, right->local);
}

struct ends ends_towards(const char *remote)
{
    union address address;
    struct error ignored;
    if (address_find(&address, remote, DISCARD_PORT, &ignored) < 0)
        return (struct ends){0};
    AUTO_CLOSE int fd = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, &address.any, sizeof address) < 0)
        return (struct ends){0};
    return ends_of_socket(fd);
}
