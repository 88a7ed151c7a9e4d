#include "lib/net/probe.h"

#include <errno.h>
#include <math.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/net/credential.h"
#include "lib/net/dial.h"
#include "lib/net/listen.h"

#define VERSION 1
#define GREETING_SIZE 512
#define GREETING_SECONDS 3
#define CALLING_SECONDS 5 /* the other node may get its order later */
#define LOOK_MILLISECONDS 100
#define PINGS 5
#define FIRST_BLOCK (16 << 10)
#define ENOUGH_SECONDS 0.4
#define BUDGET (4L * PROBE_BLOCK_MAX)

/* The caller sends `push` bytes after this, and then gets `pull` bytes. Pulling none ends it. */
struct round {
    uint32_t push;
    uint32_t pull;
};

struct session {
    const struct probe *probe;
    double deadline;
    int fd;
    char filler[64 << 10]; /* random, since a VPN may compress */
};

static void session_release(struct session *session)
{
    release_descriptor(&session->fd);
}

static int await(const struct session *session, int fd, short event, struct error *error)
{
    do {
        const char *objection = session->probe->objection(session->probe->context);
        if (objection)
            return fail(error, "%s", objection);
        if (clock_seconds() > session->deadline)
            return fail(error, "the other node did not answer in time");
    } while (poll(&(struct pollfd){.fd = fd, .events = event}, 1, LOOK_MILLISECONDS) <= 0);
    return 0;
}

/* Sends with POLLOUT and receives with POLLIN. Without `data` it moves filler. */
static int move(struct session *session, short event, void *data, size_t size, struct error *error)
{
    for (size_t done = 0; done < size;) {
        if (await(session, session->fd, event, error) < 0)
            return -1;
        char *at = data ? (char *)data + done : session->filler;
        size_t most = data ? size - done : MIN(size - done, sizeof session->filler);
        ssize_t moved = event == POLLOUT ? send(session->fd, at, most, MSG_NOSIGNAL)
                                         : recv(session->fd, at, most, 0);
        if (moved == 0)
            return fail(error, "the other node broke off");
        if (moved < 0 && errno != EAGAIN)
            return fail_errno(error, "the connection failed");
        done += (size_t)MAX(moved, 0);
    }
    return 0;
}

static void write_claim(char claim[GREETING_SIZE], const struct session *session, const char *role)
{
    text_put(claim, GREETING_SIZE, "probe %d %s %s", VERSION, role, session->probe->token);
}

static int greet(struct session *session, const char *role, struct error *error)
{
    char claim[GREETING_SIZE];
    char greeting[GREETING_SIZE] = "";
    write_claim(claim, session, role);
    AUTO_FREE char *credential = credential_create(claim, error);
    if (!credential)
        return -1;
    TEXT_PUT(greeting, "%s", credential);
    setsockopt(session->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    arc4random_buf(session->filler, sizeof session->filler);
    return move(session, POLLOUT, greeting, sizeof greeting, error);
}

static int expect_greeting(struct session *session, const char *role, struct error *error)
{
    char greeting[GREETING_SIZE + 1] = "";
    char claim[GREETING_SIZE];
    char expected[GREETING_SIZE];
    uid_t sender;
    write_claim(expected, session, role);
    if (move(session, POLLIN, greeting, GREETING_SIZE, error) < 0 ||
        credential_open(greeting, &sender, claim, sizeof claim, error) < 0)
        return -1;
    if (sender != 0 || !text_equal(claim, expected))
        return fail(error, "the other end is not the agent that erosd named");
    return 0;
}

/* Returns the seconds that it took, or -1. */
static double time_round(struct session *session, uint32_t push, uint32_t pull, struct error *error)
{
    struct round round = {htonl(push), htonl(pull)};
    double start = clock_seconds();
    if (move(session, POLLOUT, &round, sizeof round, error) < 0 ||
        move(session, POLLOUT, NULL, push, error) < 0 ||
        move(session, POLLIN, NULL, pull, error) < 0)
        return -1;
    return clock_seconds() - start;
}

/* The smaller blocks open TCP's window, and only the last counts. Returns bits a second, or -1. */
static double time_direction(struct session *session, bool outwards, double round_trip,
                             struct error *error)
{
    for (uint32_t size = FIRST_BLOCK;; size *= 2) {
        double seconds = time_round(session, outwards ? size : 0, outwards ? 1 : size, error);
        if (seconds < 0)
            return -1;
        /* A block that fits in the window takes one round trip, and shows only a lower bound. */
        seconds = MAX(seconds - round_trip, round_trip);
        if (size == PROBE_BLOCK_MAX || seconds >= MAX(ENOUGH_SECONDS, 4 * round_trip))
            return 8 * size / seconds;
    }
}

static int reach(struct session *session, struct error *error)
{
    const struct probe *probe = session->probe;
    union address address;
    if (address_find(&address, probe->address, probe->port, error) < 0)
        return -1;
    double deadline = clock_seconds() + CALLING_SECONDS;
    while ((session->fd = dial(&address, 1, error)) < 0) {
        if (clock_seconds() > deadline)
            return fail_in(error, "%s port %d", probe->address, probe->port);
        clock_sleep(LOOK_MILLISECONDS / 1e3);
    }
    return greet(session, "call", error) < 0 ? -1 : expect_greeting(session, "answer", error);
}

int probe_call(const struct probe *probe, struct link_figures *figures, struct error *error)
{
    AUTO(session_release)
    struct session session = {
        .probe = probe, .deadline = clock_seconds() + PROBE_SECONDS, .fd = -1};
    if (reach(&session, error) < 0)
        return -1;
    double round_trip = INFINITY;
    for (int i = 0; i < PINGS; i++) {
        double seconds = time_round(&session, 0, 1, error);
        if (seconds < 0)
            return -1;
        round_trip = MIN(round_trip, seconds);
    }
    double outwards = time_direction(&session, true, round_trip, error);
    double inwards = outwards < 0 ? -1 : time_direction(&session, false, round_trip, error);
    if (inwards < 0 || time_round(&session, 0, 0, error) < 0)
        return -1;
    *figures =
        (struct link_figures){(int64_t)MIN(outwards, inwards), 1 + (int64_t)(round_trip * 1e6)};
    return 0;
}

/* A stranger gets a moment to show a credential, and not a byte. */
static int admit(struct session *session, struct error *error)
{
    AUTO_CLOSE int listener =
        listen_on_host(session->probe->address, session->probe->port, true, error);
    double deadline = session->deadline;
    while (listener >= 0 && await(session, listener, POLLIN, error) == 0) {
        session->fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        session->deadline = MIN(deadline, clock_seconds() + GREETING_SECONDS);
        bool is_caller = session->fd >= 0 && expect_greeting(session, "call", error) == 0;
        session->deadline = deadline;
        if (is_caller)
            return greet(session, "answer", error);
        session_release(session);
        session->fd = -1;
    }
    return -1;
}

int probe_answer(const struct probe *probe, struct error *error)
{
    AUTO(session_release)
    struct session session = {
        .probe = probe, .deadline = clock_seconds() + PROBE_SECONDS, .fd = -1};
    if (admit(&session, error) < 0)
        return -1;
    for (int64_t budget = BUDGET;;) {
        struct round round = {0};
        if (move(&session, POLLIN, &round, sizeof round, error) < 0)
            return -1;
        if (round.pull == 0)
            return 0;
        if ((budget -= (int64_t)ntohl(round.push) + ntohl(round.pull)) < 0)
            return fail(error, "the other node asks for more than %ld bytes", BUDGET);
        if (move(&session, POLLIN, NULL, ntohl(round.push), error) < 0 ||
            move(&session, POLLOUT, NULL, ntohl(round.pull), error) < 0)
            return -1;
    }
}
