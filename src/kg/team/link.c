#include "kg/team/link.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "kg/memory.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers travel as they are in memory");

static const double heartbeat_seconds = 0.25;
/* A peer that hangs up has heard that the work is done. One that does not is not worth more. */
static const double hang_up_seconds = 2;

struct header {
    uint32_t kind, size;
};

struct unsent {
    STAILQ_ENTRY(unsent) next;
    struct header header;
    char bytes[];
};

struct link {
    int fd;
    double timeout;
    char peer[320];
    pthread_t threads[2];
    size_t thread_count;
    double hang_up_by;

    pthread_mutex_t lock; /* for all that follows */
    pthread_cond_t changed;
    STAILQ_HEAD(, unsent) unsent;
    size_t unsent_bytes;
    struct message *waiting[LINK_MOST_WAITING];
    size_t received, taken;
    bool ended, done;
    struct error cause; /* of the end */
};

static int send_all(int fd, const char *bytes, size_t size, int flags, struct error *error)
{
    for (ssize_t sent; size > 0; bytes += sent, size -= sent)
        if ((sent = TEMP_FAILURE_RETRY(send(fd, bytes, size, flags | MSG_NOSIGNAL))) < 0)
            return fail_errno(error, "cannot send");
    return 0;
}

int message_write(int fd, uint32_t kind, const void *bytes, size_t size, struct error *error)
{
    struct header header = {kind, size};
    if (send_all(fd, (const char *)&header, sizeof header, size ? MSG_MORE : 0, error) < 0)
        return -1;
    return send_all(fd, bytes, size, 0, error);
}

/* Every 64 KiB earn the time anew, so a slow link is no silence and a trickle holds nothing up. */
static int receive_all(int fd, char *bytes, size_t size, double timeout, struct error *error)
{
    double deadline = clock_seconds() + timeout;
    for (size_t done = 0; done < size;) {
        struct pollfd readable = {fd, POLLIN, 0};
        int ready = poll(&readable, 1, (int)fmax(0, 1000 * (deadline - clock_seconds())));
        if (ready == 0)
            return fail_code(error, ETIMEDOUT, "it has been silent for %g s", timeout);
        ssize_t got = ready < 0 ? -1 : recv(fd, bytes + done, size - done, 0);
        if (got == 0)
            return fail(error, "it closed the connection");
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return fail_errno(error, "cannot receive");
        if ((done + got) >> 16 != done >> 16)
            deadline = clock_seconds() + timeout;
        done += got;
    }
    return 0;
}

struct message *message_read(int fd, size_t largest, double timeout, struct error *error)
{
    struct header header;
    if (receive_all(fd, (char *)&header, sizeof header, timeout, error) < 0)
        return NULL;
    if (header.kind >= MESSAGE_KINDS || header.size > largest) {
        error_set(error, 0, "it does not speak the protocol of eros-kg split");
        return NULL;
    }
    struct message *message = memory_new(sizeof *message + header.size + 1, 1, error);
    if (!message || receive_all(fd, message->bytes, header.size, timeout, error) < 0) {
        free(message);
        return NULL;
    }
    *message = (struct message){header.kind, header.size, clock_seconds()};
    return message;
}

/* With the lock held. Returns false once the deadline has passed. */
static bool await_change(struct link *link, double deadline)
{
    double seconds = fmin(deadline - clock_seconds(), 1);
    if (seconds <= 0)
        return false;
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long nanoseconds = until.tv_nsec + (long)(seconds * 1e9);
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    pthread_cond_timedwait(&link->changed, &link->lock, &until);
    return true;
}

static void announce_and_unlock(struct link *link)
{
    pthread_cond_broadcast(&link->changed);
    pthread_mutex_unlock(&link->lock);
}

/* Takes over `message` if it succeeds. */
static int deliver(struct link *link, struct message *message, struct error *error)
{
    pthread_mutex_lock(&link->lock);
    bool has_room = link->received - link->taken < LINK_MOST_WAITING;
    if (has_room)
        link->waiting[link->received++ % LINK_MOST_WAITING] = message;
    announce_and_unlock(link);
    return has_room ? 0 : fail(error, "it sent more than %d messages ahead", LINK_MOST_WAITING);
}

/* Returns 0 when the peer says that the work is done. */
static int read_until_done(struct link *link, struct error *error)
{
    for (;;) {
        AUTO_FREE struct message *message =
            message_read(link->fd, LINK_LARGEST_MESSAGE, link->timeout, error);
        if (!message)
            return -1;
        if (message->kind == MESSAGE_DONE)
            return 0;
        if (message->kind == MESSAGE_HEARTBEAT)
            continue;
        if (deliver(link, message, error) < 0)
            return -1;
        message = NULL;
    }
}

static void *read_messages(void *argument)
{
    struct link *link = argument;
    struct error cause = {.text = "it needs no more from this node"};
    bool done = read_until_done(link, &cause) == 0;
    pthread_mutex_lock(&link->lock);
    link->ended = true;
    link->done = done;
    link->cause = cause;
    announce_and_unlock(link);
    shutdown(link->fd, SHUT_RDWR); /* hangs up, and ends a write that is blocked */
    return NULL;
}

/* Leaves `*unsent` NULL when it is time for a heartbeat. Returns false once the link has ended. */
static bool take_unsent(struct link *link, struct unsent **unsent)
{
    double deadline = clock_seconds() + heartbeat_seconds;
    pthread_mutex_lock(&link->lock);
    while (!link->ended && STAILQ_EMPTY(&link->unsent) && await_change(link, deadline))
        continue;
    bool ended = link->ended;
    if ((*unsent = STAILQ_FIRST(&link->unsent))) {
        STAILQ_REMOVE_HEAD(&link->unsent, next);
        link->unsent_bytes -= (*unsent)->header.size;
    }
    announce_and_unlock(link);
    return !ended;
}

/* What makes a write fail also ends the reading, which gives the better account of it. */
static void *write_messages(void *argument)
{
    static const struct unsent heartbeat = {.header.kind = MESSAGE_HEARTBEAT};
    struct link *link = argument;
    for (struct error ignored;;) {
        AUTO_FREE struct unsent *taken = NULL;
        if (!take_unsent(link, &taken))
            return NULL;
        const struct unsent *next = taken ? taken : &heartbeat;
        if (message_write(link->fd, next->header.kind, next->bytes, next->header.size, &ignored) <
            0)
            return NULL;
    }
}

struct link *link_start(int fd, const char *peer, double timeout, struct error *error)
{
    struct link *link = NEW(struct link, 1, error);
    if (!link) {
        close(fd);
        return NULL;
    }
    *link = (struct link){.fd = fd, .timeout = timeout, .lock = PTHREAD_MUTEX_INITIALIZER};
    TEXT_PUT(link->peer, "%s", peer);
    STAILQ_INIT(&link->unsent);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&link->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    void *(*const jobs[])(void *) = {read_messages, write_messages};
    for (size_t i = 0; i < COUNT_OF(jobs); link->thread_count = ++i)
        if ((errno = pthread_create(&link->threads[i], NULL, jobs[i], link)) != 0) {
            error_set_errno(error, "cannot start a thread");
            link_close(link);
            return NULL;
        }
    return link;
}

const char *link_peer(const struct link *link)
{
    return link->peer;
}

void link_close(struct link *link)
{
    if (!link)
        return;
    pthread_mutex_lock(&link->lock);
    while (!link->ended && await_change(link, link->hang_up_by))
        continue;
    pthread_mutex_unlock(&link->lock);
    shutdown(link->fd, SHUT_RDWR);
    for (size_t i = 0; i < link->thread_count; i++)
        pthread_join(link->threads[i], NULL);
    close(link->fd);
    while (link->taken < link->received)
        free(link->waiting[link->taken++ % LINK_MOST_WAITING]);
    for (struct unsent *unsent = STAILQ_FIRST(&link->unsent), *after; unsent; unsent = after) {
        after = STAILQ_NEXT(unsent, next);
        free(unsent);
    }
    pthread_cond_destroy(&link->changed);
    free(link);
}

void release_link(struct link **link)
{
    link_close(*link);
    *link = NULL;
}

int link_check(struct link *link, struct error *error)
{
    pthread_mutex_lock(&link->lock);
    bool ended = link->ended;
    pthread_mutex_unlock(&link->lock);
    return ended ? fail(error, "lost %s: %s", link->peer, link->cause.text) : 0;
}

int link_send(struct link *link, uint32_t kind, const void *bytes, size_t size, struct error *error)
{
    if (size > LINK_LARGEST_MESSAGE)
        return fail(error, "a message of %zu bytes for %s is over the limit of %d MiB", size,
                    link->peer, LINK_LARGEST_MESSAGE >> 20);
    struct unsent *unsent = memory_new(sizeof *unsent + size, 1, error);
    if (!unsent)
        return -1;
    unsent->header = (struct header){kind, size};
    if (size)
        memcpy(unsent->bytes, bytes, size);
    pthread_mutex_lock(&link->lock);
    while (!link->ended && link->unsent_bytes + size > LINK_MOST_UNSENT)
        await_change(link, INFINITY);
    STAILQ_INSERT_TAIL(&link->unsent, unsent, next);
    link->unsent_bytes += size;
    announce_and_unlock(link);
    return link_check(link, error);
}

int link_poll(struct link *link, double seconds, struct message **message, struct error *error)
{
    double deadline = clock_seconds() + seconds;
    *message = NULL;
    pthread_mutex_lock(&link->lock);
    while (!link->ended && link->taken == link->received && await_change(link, deadline))
        continue;
    if (!link->ended && link->taken < link->received)
        *message = link->waiting[link->taken++ % LINK_MOST_WAITING];
    pthread_mutex_unlock(&link->lock);
    return *message ? 1 : link_check(link, error);
}

struct message *link_receive(struct link *link, struct error *error)
{
    struct message *message;
    link_poll(link, INFINITY, &message, error);
    return message;
}

void link_say_done(struct link *link)
{
    struct error ignored;
    link_send(link, MESSAGE_DONE, NULL, 0, &ignored);
    link->hang_up_by = clock_seconds() + hang_up_seconds;
}

bool link_is_done(struct link *link)
{
    pthread_mutex_lock(&link->lock);
    bool done = link->done;
    pthread_mutex_unlock(&link->lock);
    return done;
}
