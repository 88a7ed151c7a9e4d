#ifndef EROS_AGENT_HOST_STEPS_H
#define EROS_AGENT_HOST_STEPS_H

#include <stdbool.h>

/* Whether any job has a slurmstepd here. It seldom has to walk /proc. */
bool steps_are_running(void);

#endif
