/* Counts and paces the bytes of this node's attempts. Call these without the agent's lock. */
#ifndef EROS_AGENT_METER_TRAFFIC_H
#define EROS_AGENT_METER_TRAFFIC_H

#include "agent/state/guest.h"
#include "lib/net/server.h"

enum cargo {
    CARGO_INPUTS,
    CARGO_CHECKPOINT,
    CARGO_OUTPUTS,
    CARGO_LOG,
    CARGO_COUNT,
};

/* Before there is any guest. False if there is no room for its threads. */
bool traffic_start(struct agent *agent);

/* Charges the guest with all that the client moves from now on. It must not outlive the guest. */
void traffic_meter(struct client *client, struct guest *guest, enum cargo cargo);
/* Returns once the sockets that the guest's processes open will be counted, if any can be. */
void traffic_admit(struct guest *guest);
/* Just before the guest is freed. The agent's lock may be held. */
void traffic_dismiss(const struct guest *guest);

/* eros-task-prolog asks for traffic_admit(). */
int handle_task(void *context, struct request *request, struct error *error);

#endif
