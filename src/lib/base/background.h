/*
 * Lets a daemon's long loops over files, such as hashing and copying, come last on the machine.
 *
 * For the disk, the thread has idle priority until it leaves the loop. For the CPU that would not
 * do: a thread's priority counts only within its daemon's cgroup, and a thread that is starved
 * while it holds a lock would stall the heartbeats. So while the CPUs are wanted, the loop rests
 * between its blocks instead, and takes a thirtieth of one.
 */
#ifndef EROS_BASE_BACKGROUND_H
#define EROS_BASE_BACKGROUND_H

#include <stdbool.h>

#include "lib/base/cleanup.h"

enum background_mode {
    BACKGROUND_OFF, /* the default */
    BACKGROUND_ON,
    BACKGROUND_CROWDED, /* others want the CPUs */
};

/* For the whole process, and also for loops that are under way. */
void background_set(enum background_mode mode);
/* Whether any loop has taken a step since the last call. */
bool background_has_work(void);

/* A zeroed one begins a loop, and AUTO_BACKGROUND ends it. */
struct background {
    bool has_idle_disk;
};

#define AUTO_BACKGROUND AUTO(background_end)

/* Call before each block, without a lock that a heartbeat needs. */
void background_step(struct background *loop);
void background_end(struct background *loop);

/* Of one thread, or with 0 the caller's. Returns -1 with errno set. */
int disk_priority_set(int thread, bool is_idle);

#endif
