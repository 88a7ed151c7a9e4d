/*
 * A cheap question for the threads that ask it several times a second. Each thread remembers the
 * last slurmstepd that it found, and walks /proc only when that has gone or a process has been
 * started.
 */
#ifndef EROS_AGENT_HOST_STEPS_H
#define EROS_AGENT_HOST_STEPS_H

#include <stdbool.h>

/* Whether any job has a slurmstepd here. It seldom has to walk /proc. */
bool steps_are_running(void);

#endif
