#include "lib/net/listen.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/net/address.h"
#include "lib/net/multipath.h"

static int listen_at(const struct sockaddr *address, socklen_t size, bool multipath)
{
    int on = 1;
    int flags = SOCK_CLOEXEC | SOCK_NONBLOCK;
    int fd = multipath ? multipath_socket(address->sa_family, flags)
                       : socket(address->sa_family, SOCK_STREAM | flags, 0);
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

int listen_on_host(const char *host, int port, bool multipath, struct error *error)
{
    union address address;
    if (address_find(&address, host, port, error) < 0)
        return -1;
    int fd = listen_at(&address.any, sizeof address, multipath);
    return fd >= 0 ? fd : fail_errno(error, "cannot listen on %s port %d", host, port);
}

int listen_on_socket(const char *path, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!TEXT_PUT(address.sun_path, "%s", path))
        return fail(error, "%s is too long for a socket", path);
    unlink(path);
    int fd = listen_at((struct sockaddr *)&address, sizeof address, false);
    if (fd >= 0 && chmod(path, 0666) == 0)
        return fd;
    error_set_errno(error, "cannot listen on %s", path);
    release_descriptor(&fd);
    return -1;
}
