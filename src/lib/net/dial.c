#include "lib/net/dial.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/net/multipath.h"

#define HEAD_START_SECONDS 0.2
/* For a middlebox that drops a SYN with Multipath TCP's option. */
#define PLAIN_AFTER_SECONDS 1.5
/*
 * After 3 s the kernel would repeat the SYN without that option. If a cut had ended just then,
 * it would blame the option, and turn Multipath TCP off for the whole host for an hour.
 */
#define PATIENCE_SECONDS 2.5

struct race {
    struct pollfd runners[2 * DIAL_ADDRESSES_MAX]; /* one that is out has a negative fd */
    int started;
    int running;
    int last_errno;
};

static void race_release(struct race *race)
{
    for (int i = 0; i < race->started; i++)
        release_descriptor(&race->runners[i].fd);
}

static void start(struct race *race, const union address *address, bool multipath)
{
    int flags = SOCK_CLOEXEC | SOCK_NONBLOCK;
    int family = address->any.sa_family;
    int fd = multipath ? multipath_socket(family, flags) : socket(family, SOCK_STREAM | flags, 0);
    if (fd < 0 || (connect(fd, &address->any, sizeof *address) < 0 && errno != EINPROGRESS)) {
        race->last_errno = errno;
        release_descriptor(&fd);
        fd = -1;
    }
    race->runners[race->started++] = (struct pollfd){.fd = fd, .events = POLLOUT};
    race->running += fd >= 0;
}

/* Takes a connected socket out of the race, or returns -1. */
static int await_winner(struct race *race, double until)
{
    while (race->running > 0 && clock_seconds() < until) {
        if (poll(race->runners, (nfds_t)race->started,
                 1 + (int)(MAX(until - clock_seconds(), 0) * 1000)) <= 0)
            continue;
        for (int i = 0; i < race->started; i++) {
            int fd = race->runners[i].fd;
            if (!race->runners[i].revents)
                continue;
            race->runners[i].fd = -1;
            race->running--;
            if (race->runners[i].revents == POLLOUT)
                return fd;
            getsockopt(fd, SOL_SOCKET, SO_ERROR, &race->last_errno, &(socklen_t){sizeof(int)});
            close(fd);
        }
    }
    return -1;
}

int dial(const union address *addresses, int count, struct error *error)
{
    AUTO(race_release) struct race race = {0};
    double began = clock_seconds();
    for (int i = 0; i < 2 * count; i++) {
        start(&race, &addresses[i % count], i < count);
        double until = clock_seconds() + HEAD_START_SECONDS;
        if (i == count - 1)
            until = began + PLAIN_AFTER_SECONDS;
        else if (i == 2 * count - 1)
            until = began + PATIENCE_SECONDS;
        int fd = await_winner(&race, until);
        if (fd >= 0)
            return fd;
    }
    errno = race.running > 0 ? ETIMEDOUT : race.last_errno;
    return fail_errno(error, "cannot connect");
}
