/*
 * The words and times that erosd, the agent and the launcher agree on.
 *
 * They speak JSON over HTTP, and agents and launchers always call erosd, never the other way. To
 * get news at once they leave a request waiting there. munge is the only identity: each request has
 * a credential for its method, path and body, and each reply one of root's for that request
 * (claim.h). Nothing is encrypted. A message states how things are and not what has changed
 * (order.h), so after any failure a client just asks again.
 */
#ifndef EROS_NET_PROTOCOL_H
#define EROS_NET_PROTOCOL_H

#include <sys/param.h>

/* Of all that erosd and agents say to each other. Neither works with another version. */
#define PROTOCOL_VERSION 2

/* erosd holds a launcher's question this long, unless it has news; a heartbeat at least so long. */
#define HOLD_SECONDS 1.0
/* Short, so that a dead connection is replaced well within LossTimeout. */
#define PROMPT_REPLY_SECONDS 2.5

/*
 * How long erosd holds a heartbeat. A cut of half of LossTimeout may begin as the hold ends, and
 * the agent needs another second to call again.
 */
static inline double heartbeat_hold(int loss_timeout)
{
    return MIN(MAX(loss_timeout / 2.0 - 2, HOLD_SECONDS), 10);
}

/*
 * For a node without jobs, which has nothing to lose by a cut. The gap below must still run out
 * before LossTimeout does for a node with jobs that the same outage has struck.
 */
static inline double heartbeat_idle_hold(int loss_timeout)
{
    return MIN(heartbeat_hold(loss_timeout) + 1, heartbeat_hold(loss_timeout) * 4 / 3);
}

/* A connection over which no heartbeat has passed for so long has failed. */
static inline double heartbeat_gap(int loss_timeout)
{
    return heartbeat_idle_hold(loss_timeout) + PROMPT_REPLY_SECONDS;
}

#define AGENT_SOCKET "agent.sock"
#define BOOT_ID_SIZE 40
#define REASON_SIZE 256
/* Starts the reason of each node that erosd has drained or set down. */
#define OUR_REASON "eros: "

/* What a node says of itself in a heartbeat. */
#define PRESENCE_ON "on"
#define PRESENCE_LEAVING "leaving"
#define PRESENCE_OFF "off"
#define PRESENCE_PAUSED "owner_paused"
#define PRESENCE_PAUSING "owner_pausing"
#define PRESENCE_HOURS "owner_hours"
#define PRESENCE_BUSY "owner_busy"
#define PRESENCE_GPU_FAULT "gpu_fault"
#define PRESENCE_DISK_FULL "disk_full"
#define PRESENCE_TESTING "gpu_testing"
#define PRESENCE_WRONG_VERSION "wrong_version"

/* What erosd tells a launcher. */
#define VERDICT_WAIT "wait"
#define VERDICT_RUN "run"
#define VERDICT_EXIT "exit"

#endif
