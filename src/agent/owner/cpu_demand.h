/*
 * How many CPUs the owner's programs keep busy right now, for those who must give way at once.
 *
 * That takes a walk through /proc several times a second. So it is made only while there is work
 * that could be in the way: the agent's own, or a job's on a machine with few idle CPUs.
 */
#ifndef EROS_AGENT_OWNER_CPU_DEMAND_H
#define EROS_AGENT_OWNER_CPU_DEMAND_H

#include "lib/process/processes.h"

struct cpu_demand {
    double busy_cpus; /* 0 while no work could be in the way */

    double looked_at;
    double idle_seconds;
    struct processes look; /* empty if there was no need for one */
};

/* Call every CPU_GROUPS_LOOK_SECONDS. A call that comes much sooner changes nothing. */
void cpu_demand_measure(struct cpu_demand *demand);

/* Whether the agent's own hashing and copying would be in the owner's way. */
bool cpu_demand_crowds_agent(const struct cpu_demand *demand);
/* Whether jobs would, even at idle priority. */
bool cpu_demand_crowds_jobs(const struct cpu_demand *demand);

#endif
