#include "kg/split/link.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>

#include "kg/memory.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers travel as they are in memory");

enum {
    HEARTBEAT_MILLISECONDS = 250
};

struct link {
    int fd;
    double timeout;
    char peer[320];
    pthread_t threads[2];
    size_t thread_count;
    pthread_mutex_t sending, lock;
    pthread_cond_t changed;
    struct message *waiting[LINK_MOST_WAITING];
    size_t received, taken;
    bool lost;
    struct error cause;
};

static int send_all(int fd, const char *bytes, size_t size, int flags, struct error *error)
{
    for (ssize_t sent; size > 0; bytes += sent, size -= sent)
        if ((sent = TEMP_FAILURE_RETRY(send(fd, bytes, size, flags | MSG_NOSIGNAL))) < 0)
            return fail_errno(error, "cannot send");
    return 0;
}

int message_write(int fd, enum message_kind kind, const void *bytes, size_t size,
                  struct error *error)
{
    struct message header = {kind, size};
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
    struct message header;
    if (receive_all(fd, (char *)&header, sizeof header, timeout, error) < 0)
        return NULL;
    if (header.kind > MESSAGE_DONE || header.size > largest) {
        error_set(error, 0, "it does not speak the protocol of eros-kg split");
        return NULL;
    }
    struct message *message = memory_new(sizeof header + header.size + 1, 1, error);
    if (message && receive_all(fd, message->bytes, header.size, timeout, error) == 0)
        return memcpy(message, &header, sizeof header);
    free(message);
    return NULL;
}

/* Takes over `message`, which is NULL after a failure. Returns whether to go on reading. */
static bool deliver(struct link *link, struct message *message, struct error *cause)
{
    pthread_mutex_lock(&link->lock);
    bool delivered = message && link->received - link->taken < LINK_MOST_WAITING;
    if (delivered) {
        link->waiting[link->received++ % LINK_MOST_WAITING] = message;
    } else {
        if (message)
            error_set(cause, 0, "it sent more than %d messages ahead", LINK_MOST_WAITING);
        free(message);
        link->lost = true;
        link->cause = *cause;
    }
    pthread_cond_signal(&link->changed);
    pthread_mutex_unlock(&link->lock);
    return delivered;
}

static void *read_messages(void *argument)
{
    struct link *link = argument;
    for (struct error cause = {0};;) {
        struct message *message =
            message_read(link->fd, LINK_LARGEST_MESSAGE, link->timeout, &cause);
        if (message && message->kind == MESSAGE_HEARTBEAT)
            free(message);
        else if (!deliver(link, message, &cause))
            break;
    }
    shutdown(link->fd, SHUT_RDWR); /* ends a send that is blocked */
    return NULL;
}

static void *send_heartbeats(void *argument)
{
    struct link *link = argument;
    struct pollfd closed = {link->fd, POLLRDHUP, 0};
    struct error ignored;
    while (link_send(link, MESSAGE_HEARTBEAT, NULL, 0, &ignored) == 0 &&
           poll(&closed, 1, HEARTBEAT_MILLISECONDS) <= 0)
        continue;
    return NULL;
}

struct link *link_start(int fd, const char *peer, double timeout, struct error *error)
{
    struct link *link = NEW(struct link, 1, error);
    if (!link) {
        close(fd);
        return NULL;
    }
    *link = (struct link){.fd = fd,
                          .timeout = timeout,
                          .sending = PTHREAD_MUTEX_INITIALIZER,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    TEXT_PUT(link->peer, "%s", peer);
    void *(*const jobs[])(void *) = {read_messages, send_heartbeats};
    for (size_t i = 0; i < COUNT_OF(jobs); link->thread_count = ++i)
        if ((errno = pthread_create(&link->threads[i], NULL, jobs[i], link)) != 0) {
            error_set_errno(error, "cannot start a thread");
            link_close(link);
            return NULL;
        }
    return link;
}

void link_close(struct link *link)
{
    if (!link)
        return;
    shutdown(link->fd, SHUT_RDWR);
    for (size_t i = 0; i < link->thread_count; i++)
        pthread_join(link->threads[i], NULL);
    close(link->fd);
    while (link->taken < link->received)
        free(link->waiting[link->taken++ % LINK_MOST_WAITING]);
    free(link);
}

int link_check(struct link *link, struct error *error)
{
    pthread_mutex_lock(&link->lock);
    bool lost = link->lost;
    pthread_mutex_unlock(&link->lock);
    return lost ? fail(error, "lost %s: %s", link->peer, link->cause.text) : 0;
}

int link_send(struct link *link, enum message_kind kind, const void *bytes, size_t size,
              struct error *error)
{
    pthread_mutex_lock(&link->sending);
    int status = message_write(link->fd, kind, bytes, size, error);
    pthread_mutex_unlock(&link->sending);
    /* The reader's account of a loss is the better one: a failed send only follows from it. */
    if (status < 0 && link_check(link, error) == 0)
        error_prefix(error, "lost %s", link->peer);
    return status;
}

struct message *link_receive(struct link *link, struct error *error)
{
    pthread_mutex_lock(&link->lock);
    while (link->taken == link->received && !link->lost)
        pthread_cond_wait(&link->changed, &link->lock);
    struct message *message =
        link->taken < link->received ? link->waiting[link->taken % LINK_MOST_WAITING] : NULL;
    if (message && link->lost && message->kind != MESSAGE_DONE)
        message = NULL;
    link->taken += message != NULL;
    pthread_mutex_unlock(&link->lock);
    if (!message)
        link_check(link, error);
    return message;
}
