/*
 * What is running on the machine, as its owner would see it. That differs from Slurm's steps in two
 * ways. A stopped job keeps its step until the controller has heard of it, however long that takes.
 * And an attempt has none on a node other than its script's, except during an srun.
 */
#ifndef EROS_AGENT_OWNER_RUNNING_H
#define EROS_AGENT_OWNER_RUNNING_H

#include "agent/host/jobs.h"
#include "agent/state/agent.h"

/*
 * As host_jobs_list(), less the stopped jobs. Returns whether any job runs, with or without a step.
 * Call without the lock.
 */
bool running_jobs_list(struct host_jobs *jobs, struct agent *agent);

#endif
