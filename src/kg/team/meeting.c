#include "kg/team/meeting.h"

#include <errno.h>
#include <math.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>

#include "kg/checkpoint.h"
#include "kg/command.h"
#include "kg/team/handshake.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/net/multipath.h"

enum {
    MOST_ADDRESSES = 8
};

static void release_addresses(struct addrinfo **addresses)
{
    if (*addresses)
        freeaddrinfo(*addresses);
}

int meeting_check_address(const char *option, const char *address, struct error *error)
{
    const char *colon = strrchr(address, ':');
    char *end = NULL;
    long port = colon ? strtol(colon + 1, &end, 10) : 0;
    if (port < 1 || port > 65535 || *end || colon == address)
        return fail_usage(error, "--%s takes HOST:PORT, not '%s'", option, address);
    return 0;
}

static int resolve(const char *address, struct addrinfo **found, struct error *error)
{
    const char *colon = strrchr(address, ':');
    char host[NI_MAXHOST];
    int bracket = address[0] == '[';
    TEXT_PUT(host, "%.*s", (int)(colon - address) - 2 * bracket, address + bracket);
    int status =
        getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, found);
    return status == 0 ? 0 : fail(error, "cannot find %s: %s", host, gai_strerror(status));
}

static void turn_on(int fd, int level, int option)
{
    setsockopt(fd, level, option, &(int){1}, sizeof(int));
}

static int greet(int fd, enum side side, const char *peer, const struct meeting *meeting,
                 struct error *error)
{
    turn_on(fd, IPPROTO_TCP, TCP_NODELAY);
    if (handshake(fd, side, meeting->timeout, error) < 0)
        return fail_in(error, "cannot work with %s", peer);
    return 0;
}

struct listeners {
    struct pollfd sockets[MOST_ADDRESSES];
    nfds_t count;
};

static void close_listeners(struct listeners *listeners)
{
    while (listeners->count)
        close(listeners->sockets[--listeners->count].fd);
}

/* A name may stand for several addresses, and the other node may choose any. */
static int listen_on(struct listeners *listeners, const char *address, struct error *error)
{
    AUTO(release_addresses) struct addrinfo *addresses = NULL;
    if (resolve(address, &addresses, error) < 0)
        return -1;
    for (struct addrinfo *at = addresses; at && listeners->count < MOST_ADDRESSES;
         at = at->ai_next) {
        int fd = multipath_socket(at->ai_family, SOCK_CLOEXEC | SOCK_NONBLOCK);
        turn_on(fd, SOL_SOCKET, SO_REUSEADDR);
        if (fd < 0 || bind(fd, at->ai_addr, at->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0) {
            error_set_errno(error, "cannot listen on %s", address);
            release_descriptor(&fd);
            continue;
        }
        listeners->sockets[listeners->count++] = (struct pollfd){fd, POLLIN, 0};
    }
    return listeners->count ? 0 : -1;
}

static struct link *admit(int listener, const struct meeting *meeting)
{
    struct sockaddr_storage from;
    socklen_t size = sizeof from;
    int fd = accept4(listener, (struct sockaddr *)&from, &size, SOCK_CLOEXEC);
    if (fd < 0)
        return NULL;
    char host[INET6_ADDRSTRLEN] = "", peer[128];
    getnameinfo((struct sockaddr *)&from, size, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    TEXT_PUT(peer, "the %s at %s", meeting->role, host);
    struct error refusal = {0};
    struct link *link = NULL;
    if (greet(fd, SIDE_LISTENER, peer, meeting, &refusal) == 0)
        link = link_start(fd, peer, meeting->timeout, &refusal);
    else
        close(fd);
    if (!link)
        log_line("%s", refusal.text);
    return link;
}

struct link *meeting_host(const struct meeting *meeting, struct error *error)
{
    AUTO(close_listeners) struct listeners listeners = {0};
    if (listen_on(&listeners, meeting->address, error) < 0)
        return NULL;
    log_line("waiting for the %s on %s", meeting->role, meeting->address);
    for (double deadline = clock_seconds() + meeting->wait; clock_seconds() < deadline;) {
        poll(listeners.sockets, listeners.count, (int)fmax(0, 1000 * (deadline - clock_seconds())));
        for (nfds_t i = 0; i < listeners.count; i++) {
            struct link *link = admit(listeners.sockets[i].fd, meeting);
            if (link)
                return link;
        }
    }
    error_set(error, 0, "no %s came to %s within %g s", meeting->role, meeting->address,
              meeting->wait);
    return NULL;
}

/* Records the socket that call_cancel would shut down. Returns whether the call goes on. */
static bool call_use(struct call *call, int fd)
{
    pthread_mutex_lock(&call->lock);
    call->fd = fd;
    bool cancelled = call->cancelled;
    pthread_mutex_unlock(&call->lock);
    return !cancelled;
}

void call_cancel(struct call *call)
{
    pthread_mutex_lock(&call->lock);
    call->cancelled = true;
    if (call->fd >= 0)
        shutdown(call->fd, SHUT_RDWR);
    pthread_mutex_unlock(&call->lock);
}

static void hang_up(struct call *call, int fd)
{
    call_use(call, -1);
    release_descriptor(&fd);
}

static int connect_to_any(const struct addrinfo *at, struct call *call, struct error *error)
{
    for (; at; at = at->ai_next) {
        int fd = multipath_socket(at->ai_family, SOCK_CLOEXEC);
        /* Three seconds for a host that is off, in place of two minutes. */
        setsockopt(fd, IPPROTO_TCP, TCP_SYNCNT, &(int){1}, sizeof(int));
        if (fd >= 0 && call_use(call, fd) && connect(fd, at->ai_addr, at->ai_addrlen) == 0)
            return fd;
        error_set(error, 0, "%s", strerror(errno));
        hang_up(call, fd);
    }
    return -1;
}

struct link *meeting_join(const struct meeting *meeting, struct call *call, struct error *error)
{
    AUTO(release_addresses) struct addrinfo *addresses = NULL;
    if (resolve(meeting->address, &addresses, error) < 0)
        return NULL;
    char peer[300];
    TEXT_PUT(peer, "the %s at %s", meeting->role, meeting->address);
    double deadline = clock_seconds() + meeting->wait;
    for (;; clock_sleep(0.05)) {
        int fd = connect_to_any(addresses, call, error);
        if (fd >= 0 && greet(fd, SIDE_CALLER, peer, meeting, error) == 0) {
            call_use(call, -1);
            return link_start(fd, peer, meeting->timeout, error);
        }
        hang_up(call, fd);
        /* The other node greets one caller at a time, so its silence may only mean a queue. */
        if (fd >= 0 && error->code != ETIMEDOUT)
            return NULL;
        if (checkpoint_stopping()) {
            error_set(error, ERROR_STOPPED, "stopped by SIGTERM while waiting for %s", peer);
            return NULL;
        }
        if (!call_use(call, -1) || clock_seconds() >= deadline) {
            error_prefix(error, "cannot reach %s within %g s", peer, meeting->wait);
            return NULL;
        }
    }
}
