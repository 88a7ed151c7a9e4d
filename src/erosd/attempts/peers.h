/* Which nodes copy parts to each other, and fetch them from whom. Call with the lock held. */
#ifndef EROS_EROSD_ATTEMPTS_PEERS_H
#define EROS_EROSD_ATTEMPTS_PEERS_H

#include "erosd/state/attempts.h"

/* The best linked node that takes copies of this one's parts now, or NULL. */
const struct node *peer_of(const struct node *node);

/* Has a link of the node measured, if it may have a peer that is not known yet. */
void peer_seek(struct controller *controller, const struct node *node);

/* The addresses from which the node can fetch a part, fastest first. "" stands for erosd. */
json_object *peer_sources(const struct controller *controller, const struct listing *listing,
                          const struct node *node);

#endif
