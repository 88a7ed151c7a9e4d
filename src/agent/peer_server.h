/*
 * What other agents may ask of this one, at its NodeAddr on PeerPort: to take part in a commit, to
 * hold a copy of a part, and to hand out the blobs that it holds. As with erosd, each request needs
 * a munge credential of root's, and each blob is checked against its digest.
 */
#ifndef EROS_AGENT_PEER_SERVER_H
#define EROS_AGENT_PEER_SERVER_H

#include "agent/state/agent.h"

/* Starts to listen at the address, unless it does already. For one thread at a time. */
void peer_server_listen(struct agent *agent, const char *address);
/* The same at the address that erosd named last, before it has answered. */
void peer_server_recover(struct agent *agent);

#endif
