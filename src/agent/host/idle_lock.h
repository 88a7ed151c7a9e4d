/*
 * Keeps logind's own IdleAction from suspending or powering off the machine. A lock on "idle" does
 * that, and refuses nobody who asks for a suspend.
 *
 * But it also stops IdleAction=lock, and KDE keeps its screen on and unlocked for it. So it is held
 * only while logind would otherwise act: the action ends jobs, and the seat's sessions are idle.
 */
#ifndef EROS_AGENT_HOST_IDLE_LOCK_H
#define EROS_AGENT_HOST_IDLE_LOCK_H

#include <stdbool.h>

struct idle_lock {
    struct sd_bus *bus;
    int fd; /* start with -1 */
};

/* Call it each second. It may wait for logind, and can do without. */
void idle_lock_follow(struct idle_lock *lock, bool is_wanted);

#endif
