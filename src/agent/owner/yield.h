/*
 * The owner wins against every job. The watchers in this folder each follow one thing: a pause,
 * LendHours, the card, or the CPUs, memory and keyboard. Each sets a condition of the agent, and
 * keeps its decision in pure functions, such as pause_list.h and activity_rules.h, that a test can
 * drive. While such a condition holds, the node is taken back. A fault, a full disk or a test takes
 * no node back.
 *
 * The reaper then stops the attempts, and this stops all other jobs, and at any time one that has
 * filled the disk. One thread finds them in /proc and stops each (plain_job.h). Every heartbeat
 * says why the node is taken back and lists the jobs that were interrupted, and the reply names
 * those that Slurm has requeued or cancelled (erosd/power/yield.h).
 */
#ifndef EROS_AGENT_OWNER_YIELD_H
#define EROS_AGENT_OWNER_YIELD_H

#include "agent/state/agent.h"

/* Call once the attempts are recovered. */
bool yield_start(struct agent *agent);
/* Has one job stopped and cancelled, and returns at once. */
void yield_stop_disk_filler(struct agent *agent, int64_t job_id);

/* Call the rest with the agent's lock held. */

/* Whether that job's processes have gone, and only its hold keeps it on the node. */
bool yield_has_stopped(int64_t job_id);
/* False while the node is taken back and such a job has a process, or might have. */
bool yield_is_done(const struct agent *agent);
/* Whether Slurm has yet to take one of them off the node. */
bool yield_awaits_slurm(void);

void yield_report(json_object *heartbeat, const struct agent *agent);
void yield_follow(const json_object *reply);

#endif
