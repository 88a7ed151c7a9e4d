#include "erosd/reports/turn.h"

#include "lib/base/clock.h"

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static double began_at;
static double next_at;

struct controller *report_turn_await(struct controller *controller)
{
    pthread_mutex_lock(&turn);
    double rest = next_at - clock_seconds();
    if (rest > 0)
        clock_sleep(rest);
    pthread_mutex_lock(&controller->lock);
    began_at = clock_seconds();
    return controller;
}

void report_turn_end(struct controller **controller)
{
    pthread_mutex_unlock(&(*controller)->lock);
    double now = clock_seconds();
    next_at = now + (now - began_at);
    pthread_mutex_unlock(&turn);
}
