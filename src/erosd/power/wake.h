/*
 * Wakes one node; planning/wake_for_jobs.h chooses which. A wake goes through the phases of enum
 * wake_phase. Slurm is first asked to run ResumeProgram, where its power saving is ours. The node's
 * methods are then tried in turn, each for WakeTimeout, until its agent is heard. The wake has
 * succeeded once slurmd has registered too. What would have forbidden a wake also ends one that is
 * under way. Unless noted, call these with the controller's lock held.
 */
#ifndef EROS_EROSD_POWER_WAKE_H
#define EROS_EROSD_POWER_WAKE_H

#include "erosd/state/node.h"

#define VETO_QUIET_HOURS "these are its quiet hours"

/* Fails with the reason why the node may not be woken now. An admin need not sit out a delay. */
int wake_check(const struct controller *controller, const struct node *node, bool by_admin,
               struct error *error);

void wake_begin(struct controller *controller, struct node *node);
/* Slurm has run ResumeProgram, so the methods can start. */
void wake_proceed(struct controller *controller, struct node *node);
void wake_fail(struct controller *controller, struct node *node, const char *cause);
/* Whether its last wake ended by an owner's or an admin's wish, and not by a fault. */
bool wake_was_called_off(const struct node *node);
/* Puts off the next wake, twice as long as the time before. */
void wake_back_off(const struct controller *controller, struct node *node);

/* Appends the names of the nodes that this host should send a magic packet to now. */
void wake_ask_relay(json_object *names, const struct controller *controller,
                    const struct node *relay);

/* A step of the reconciler, without the lock. */
int advance_wakes(struct controller *controller, struct error *error);

#endif
