/*
 * Stops a job that has filled the scratch disk. It has its usual time to save for as long as the
 * reserve is untouched, and is killed as soon as it is not. If the reserve is still in use once the
 * job has gone, its newest files are removed. Last, its log is told all this.
 *
 * Each stop has a thread of its own, so both functions return at once.
 */
#ifndef EROS_AGENT_WORK_DISK_STOP_H
#define EROS_AGENT_WORK_DISK_STOP_H

#include "agent/work/disk_use.h"

/* This costs the job one of its tries. `job` may be NULL. */
void disk_stop_attempt(struct local_attempt *attempt, const struct host_job *job, int64_t written);
/* It is not requeued, since nothing would count its tries. Does nothing while one is under way. */
void disk_stop_plain(struct agent *agent, const struct host_job *job, int64_t written);
bool disk_is_stopping_plain(void);

/* Whether the reserve would be in use even without the cache. */
bool disk_reserve_is_used(struct agent *agent);

#endif
