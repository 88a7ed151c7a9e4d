/*
 * Threads and mutexes. A lock is taken with HOLD(), which lasts to the end of its block, so no
 * early return can leave it held. Each thread keeps a list of the mutexes that it holds, and the
 * daemons check their preconditions against it: assert(thread_holds(&lock)). Nothing here aborts,
 * since the plugins link it too.
 */
#ifndef EROS_BASE_THREAD_H
#define EROS_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

#include "lib/base/cleanup.h"

/* Holds a mutex until the end of the enclosing block. */
#define HOLD(mutex) HOLD_ON_LINE(mutex, __LINE__)
#define HOLD_ON_LINE(mutex, line) HOLD_AS(mutex, line)
#define HOLD_AS(mutex, line)                                                                       \
    AUTO(release_mutex) __attribute__((unused)) pthread_mutex_t *held_##line = hold(mutex)

/* For a lock that does not follow a block. Locks may be released in any order. */
void mutex_lock(pthread_mutex_t *mutex);
void mutex_unlock(pthread_mutex_t *mutex);

/* Whether the calling thread has taken the mutex by one of the above. */
bool thread_holds(const pthread_mutex_t *mutex);

static inline pthread_mutex_t *hold(pthread_mutex_t *mutex)
{
    mutex_lock(mutex);
    return mutex;
}

static inline void release_mutex(pthread_mutex_t **mutex)
{
    mutex_unlock(*mutex);
}

/* Waits for a signal, but not past `deadline` by clock_seconds(). False once that has passed. */
bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline);

/* Starts a thread that nobody joins. False if there is no room for one. */
bool thread_start(void *(*run)(void *argument), void *argument);

#endif
