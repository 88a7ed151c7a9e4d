#include "lib/base/thread.h"

#include <time.h>

#include "lib/base/clock.h"

bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline)
{
    double left = deadline - clock_seconds();
    if (left <= 0)
        return false;
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long nanoseconds = until.tv_nsec + (long)(left * 1e9);
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
    return true;
}

bool thread_start(void *(*run)(void *argument), void *argument)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, run, argument) == 0 && pthread_detach(thread) == 0;
}
