#include "lib/net/idle_connections.h"

#include <sys/socket.h>

#include "lib/base/thread.h"

#define IDLE_CONNECTIONS_MAX 512

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, idle_connection) waiting = TAILQ_HEAD_INITIALIZER(waiting);
static int count;

static void vacate(struct idle_connection *idle)
{
    TAILQ_REMOVE(&waiting, idle, order);
    idle->is_listed = false;
    count--;
}

void idle_connections_add(struct idle_connection *idle)
{
    HOLD(&lock);
    if (count == IDLE_CONNECTIONS_MAX) {
        shutdown(TAILQ_FIRST(&waiting)->connection, SHUT_RDWR);
        vacate(TAILQ_FIRST(&waiting));
    }
    TAILQ_INSERT_TAIL(&waiting, idle, order);
    idle->is_listed = true;
    count++;
}

void idle_connections_remove(struct idle_connection *idle)
{
    HOLD(&lock);
    if (idle->is_listed)
        vacate(idle);
}
