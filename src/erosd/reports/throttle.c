#include "erosd/reports/throttle.h"

#include "lib/base/clock.h"

static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
static double began_at;
static double next_at;

struct controller *throttle_begin(struct controller *controller)
{
    mutex_lock(&one_at_a_time);
    double rest = next_at - clock_seconds();
    if (rest > 0)
        clock_sleep(rest);
    mutex_lock(&controller->lock);
    began_at = clock_seconds();
    return controller;
}

void throttle_end(struct controller **controller)
{
    mutex_unlock(&(*controller)->lock);
    double now = clock_seconds();
    next_at = now + (now - began_at);
    mutex_unlock(&one_at_a_time);
}
