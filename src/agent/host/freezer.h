/*
 * Under proctrack/cgroup, Slurm suspends a step by freezing its cgroup. A frozen process takes no
 * signal, and with cgroups of version 1 not even SIGKILL. Only a step's own cgroups are touched.
 */
#ifndef EROS_AGENT_HOST_FREEZER_H
#define EROS_AGENT_HOST_FREEZER_H

#include <stdbool.h>
#include <sys/types.h>

bool freezer_holds(pid_t pid);
/* Lets the process, and the rest of its step, run again. */
void freezer_thaw(pid_t pid);

#endif
