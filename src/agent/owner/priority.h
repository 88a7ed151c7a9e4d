/*
 * Makes jobs come last on this machine, unless IdlePriority is off.
 *
 * spank/eros starts each task at idle priority, for as long as a file in RunDir asks for that. One
 * thread here does the rest, by how many CPUs the owner wants (cpu_demand.h). It ranks the jobs'
 * cgroup behind the owner's (host/cpu_groups.h). It has the agent's own hashing and copying give
 * way (lib/base/background.h). And it gives a job that is being stopped its normal priority back,
 * with the agent's work, so that the job can save and go even while the owner uses every CPU.
 */
#ifndef EROS_AGENT_OWNER_PRIORITY_H
#define EROS_AGENT_OWNER_PRIORITY_H

#include "agent/state/agent.h"

/* Call before the node is said to be on. */
int priority_start(struct agent *agent, struct error *error);
/* Leaves the machine's own cgroups as they were, for good. */
void priority_end(void);

#endif
