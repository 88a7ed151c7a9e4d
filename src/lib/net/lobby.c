#include "lib/net/lobby.h"

#include <sys/socket.h>

#include "lib/base/thread.h"

#define SEATS_MAX 512

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, seat) seats = TAILQ_HEAD_INITIALIZER(seats);
static int count;

static void vacate(struct seat *seat)
{
    TAILQ_REMOVE(&seats, seat, order);
    seat->is_taken = false;
    count--;
}

void lobby_enter(struct seat *seat)
{
    HOLD(&lock);
    if (count == SEATS_MAX) {
        shutdown(TAILQ_FIRST(&seats)->connection, SHUT_RDWR);
        vacate(TAILQ_FIRST(&seats));
    }
    TAILQ_INSERT_TAIL(&seats, seat, order);
    seat->is_taken = true;
    count++;
}

void lobby_leave(struct seat *seat)
{
    HOLD(&lock);
    if (seat->is_taken)
        vacate(seat);
}
