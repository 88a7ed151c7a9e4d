#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/text.h"
#include "net/server.h"

static int listen_at(const struct sockaddr *address, socklen_t size)
{
    int on = 1;
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && address->sa_family != AF_UNIX) {
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
        /* A VPN's address may appear after we start. */
        setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &on, sizeof on);
    }
    if (fd >= 0 && bind(fd, address, size) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    release_descriptor(&fd);
    return -1;
}

int listen_on_host(const char *host, int port, struct error *error)
{
    char service[8];
    struct addrinfo *found;
    TEXT_PUT(service, "%d", port);
    int status = getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0)
        return fail(error, "cannot find the address of %s: %s", host, gai_strerror(status));
    int fd = listen_at(found->ai_addr, found->ai_addrlen);
    if (fd < 0)
        error_set_errno(error, "cannot listen on %s port %d", host, port);
    freeaddrinfo(found);
    return fd;
}

int listen_on_socket(const char *path, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!TEXT_PUT(address.sun_path, "%s", path))
        return fail(error, "%s is too long for a socket", path);
    unlink(path);
    int fd = listen_at((struct sockaddr *)&address, sizeof address);
    if (fd >= 0 && chmod(path, 0666) == 0)
        return fd;
    error_set_errno(error, "cannot listen on %s", path);
    release_descriptor(&fd);
    return -1;
}
