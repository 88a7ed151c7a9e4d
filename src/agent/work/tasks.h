/*
 * The work on an attempt's files. The state machine (machine/step.h) does none itself: it only says
 * which task is due for each of four workers. One stages the job, makes parts of what it leaves,
 * and clears up. The others send the log, send parts home, and send them to the peer, so that a
 * slow line holds up nothing else.
 *
 * A task runs in its worker's thread, without a lock, and posts an event when it has succeeded. One
 * that fails, or is cut short by a restart of the agent, is simply due again, so each must be safe
 * to repeat. When the state no longer calls for a task, its `abandon` flag ends its transfers.
 * Commits (commit.h), saves (saves.h) and live files (live.h) are no tasks: the running job sets
 * their pace.
 */
#ifndef EROS_AGENT_WORK_TASKS_H
#define EROS_AGENT_WORK_TASKS_H

#include "agent/state/local_attempt.h"

struct work {
    struct local_attempt *attempt;
    struct worker_slot *slot;
    struct task task;
    json_object *details; /* as they were when the task became due */
    struct client erosd;  /* it gives up when the task is abandoned */
};

int task_fetch_ahead(struct work *work, struct error *error);
int task_stage(struct work *work, struct error *error);
int task_seal(struct work *work, struct error *error);
int task_flush(struct work *work, struct error *error);
int task_clear(struct work *work, struct error *error);
int task_send_log(struct work *work, struct error *error);
int task_send_home(struct work *work, struct error *error);
int task_send_peer(struct work *work, struct error *error);

/* Sends erosd the log that a peer has left here. */
int forward_peers_log(struct work *work, struct error *error);

/* Starts and abandons workers until they match the state. Call with the agent's lock held. */
void workers_direct(struct local_attempt *attempt);

/* Posts an event about the task's part, or another. */
int post_part(struct local_attempt *attempt, enum local_event_kind kind, const struct part *part,
              struct error *error);

#endif
