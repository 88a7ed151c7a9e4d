#include "lib/base/thread.h"

#include <time.h>

#include "lib/base/clock.h"

#define HELD_MAX 16 /* far deeper than any thread nests its locks */

static _Thread_local const pthread_mutex_t *held[HELD_MAX];

/* NULL finds a free slot. */
static const pthread_mutex_t **find_held(const pthread_mutex_t *mutex)
{
    for (size_t i = 0; i < HELD_MAX; i++)
        if (held[i] == mutex)
            return &held[i];
    return NULL;
}

void mutex_lock(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    const pthread_mutex_t **slot = find_held(NULL);
    if (slot)
        *slot = mutex;
}

void mutex_unlock(pthread_mutex_t *mutex)
{
    const pthread_mutex_t **slot = find_held(mutex);
    if (slot)
        *slot = NULL;
    pthread_mutex_unlock(mutex);
}

bool thread_holds(const pthread_mutex_t *mutex)
{
    return find_held(mutex);
}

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
