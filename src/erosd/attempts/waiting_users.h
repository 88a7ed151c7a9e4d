/*
 * Tells the nodes whose jobs wait, so that a user whom a node cannot list has an inbox there before
 * Slurm opens a log: see lib/config/inbox.h.
 */
#ifndef EROS_EROSD_ATTEMPTS_WAITING_USERS_H
#define EROS_EROSD_ATTEMPTS_WAITING_USERS_H

#include "erosd/state/node.h"

/* A step of the round. */
int announce_waiting_users(struct controller *controller, struct error *error);
/* Adds their ids to the reply to a node's report. Call with the controller's lock held. */
void name_waiting_users(json_object *reply, const struct controller *controller);

#endif
