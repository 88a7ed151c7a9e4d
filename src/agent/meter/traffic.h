/*
 * Counts and paces the bytes of this node's attempts. Each attempt has an account, which is charged
 * in two ways. The agent's own transfers for it report their bytes as they go, and sleep when they
 * are ahead of their allowance. The job's own sockets are counted and limited by eBPF on its
 * cgroup, if CountSockets is on.
 *
 * A few times a second one thread reads those counters and the interfaces', and has
 * lib/traffic/throttle.h set the next allowances. Another sends the sums to erosd. Call these
 * without the agent's lock.
 */
#ifndef EROS_AGENT_METER_TRAFFIC_H
#define EROS_AGENT_METER_TRAFFIC_H

#include "agent/state/local_attempt.h"
#include "lib/net/server.h"

enum transfer_kind {
    TRANSFER_INPUTS,
    TRANSFER_CHECKPOINT,
    TRANSFER_OUTPUTS,
    TRANSFER_LOG,
    TRANSFER_COUNT,
};

/* Before there is any attempt. False if there is no room for its threads. */
bool traffic_start(struct agent *agent);
/* Leaves what erosd does not have yet on the disk, for the agent's next run. */
void traffic_store(struct agent *agent);

/* Charges the attempt with all that the client moves from now on. It must not outlive the attempt.
 */
void traffic_meter(struct client *client, struct local_attempt *attempt, enum transfer_kind kind);
/* Returns once the sockets that the attempt's processes open will be counted, if any can be. */
void traffic_admit(struct local_attempt *attempt);
/* Just before the attempt is freed. The agent's lock may be held. */
void traffic_dismiss(const struct local_attempt *attempt);

/* eros-task-prolog asks for traffic_admit(). */
int handle_task(void *context, struct request *request, struct error *error);

#endif
