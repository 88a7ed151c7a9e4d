/*
 * Keeps jobs out of the scratch disk's reserve (lib/stage/reserve.h).
 *
 * The agent checks its own writes beforehand. A job's cannot be refused without a quota, so a
 * thread watches the free space, the more often the less there is. When the margin is reached, the
 * cache has given way already. The node then takes no new job, and the one that has filled the disk
 * is found (disk_use.h) and stopped (disk_stop.h). The others run on, and what they want stored
 * waits for the room. Only if the reserve stays in use, as when the owner has filled the disk, are
 * all jobs stopped, and that costs none of them a try.
 */
#ifndef EROS_AGENT_WORK_DISK_WATCH_H
#define EROS_AGENT_WORK_DISK_WATCH_H

#include "agent/state/local_attempt.h"

/* Never returns. The argument is the agent. */
void *disk_watch_run(void *argument);

/*
 * For a write that has failed for lack of room. True, after a moment, if another job is the cause
 * and is being cleared away, so that it is worth trying again. For a commit, a job that has written
 * far more than this one is stopped even before it has reached the margin.
 */
bool disk_room_is_coming(struct local_attempt *attempt, bool is_for_commit);

/* For a script that has failed. If another has filled the disk under it, the job is run again. */
void disk_excuse_failure(struct local_attempt *attempt);

/*
 * {"size", "free", "reserve", "cache", "jobs": [{"job", "bytes"}]}, all in bytes, for the caller to
 * release. It looks at each of the jobs' files, so call it only when someone asks, without a lock.
 */
json_object *disk_figures(struct agent *agent);

#endif
