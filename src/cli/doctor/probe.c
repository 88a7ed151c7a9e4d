#include "cli/doctor/probe.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"

#define PROBE_SECONDS 2.0

json_object *probe_create(const char *host, int port)
{
    json_object *probe = json_object_new_object();
    json_set_text(probe, "host", host);
    json_set_integer(probe, "port", port);
    return probe;
}

static void conclude(json_object *probe, int code)
{
    if (code == 0)
        return;
    json_set_text(probe, "error", strerror(code));
    json_set_flag(probe, "refused", code == ECONNREFUSED);
}

static void release_addresses(struct addrinfo **addresses)
{
    if (*addresses)
        freeaddrinfo(*addresses);
}

/* Returns a socket that is connecting, or -1 if the probe is over. Slurm prefers IPv4. */
static int begin(json_object *probe)
{
    char port[16];
    char address[NI_MAXHOST];
    AUTO(release_addresses) struct addrinfo *found = NULL;
    TEXT_PUT(port, "%d", (int)json_integer(probe, "port"));
    int status = getaddrinfo(json_text(probe, "host"), port,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0) {
        json_set_text(probe, "error", gai_strerror(status));
        return -1;
    }
    const struct addrinfo *to = found;
    while (to->ai_family != AF_INET && to->ai_next)
        to = to->ai_next;
    if (!getnameinfo(to->ai_addr, to->ai_addrlen, address, sizeof address, NULL, 0, NI_NUMERICHOST))
        json_set_text(probe, "address", address);
    if (json_integer(probe, "port") == 0)
        return -1;
    int fd = socket(to->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && (connect(fd, to->ai_addr, to->ai_addrlen) == 0 || errno == EINPROGRESS))
        return fd;
    conclude(probe, errno);
    release_descriptor(&fd);
    return -1;
}

void probes_run(json_object *probes)
{
    size_t count = json_count(probes);
    int *sockets = calloc(count + 1, sizeof *sockets);
    for (size_t i = 0; sockets && i < count; i++)
        sockets[i] = begin(json_at(probes, i));
    double deadline = clock_seconds() + PROBE_SECONDS;
    for (size_t i = 0; i < count; i++) {
        AUTO_CLOSE int fd = sockets ? sockets[i] : -1;
        int code = fd < 0 ? 0 : ETIMEDOUT;
        if (!sockets)
            code = ENOMEM;
        double left = deadline - clock_seconds();
        if (fd >= 0 &&
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, left > 0 ? (int)(left * 1000) : 0) > 0)
            getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof code});
        conclude(json_at(probes, i), code);
    }
    free(sockets);
}
