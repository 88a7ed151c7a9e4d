/*
 * This folder is the world around the state machine of machine/step.h. Its handlers turn what
 * launchers and agents say into events, its file tasks do the slow work that the machine asks for,
 * and supervise.h shows each attempt what Slurm says. None of them changes an attempt. They all
 * post an event here.
 *
 * attempt_post() has the machine work out the next state on a copy, stores that, and only then
 * swaps it in and brings about its effects. If it cannot be stored, nothing has happened, and
 * whoever posted it tries again. The controller's `posting` keeps posts apart. Its lock is free
 * while the disk is written, so heartbeats do not wait for that. Call these without the lock.
 */
#ifndef EROS_EROSD_ATTEMPTS_POST_H
#define EROS_EROSD_ATTEMPTS_POST_H

#include "erosd/attempts/view.h"

/* Call with `posting` held. Returns the effects. REQUEUE and BEGIN_NEXT are left to the caller. */
int attempt_post(struct controller *controller, struct attempt *attempt, const struct event *event,
                 struct error *error);
/* Takes `posting`. Fails with ESTALE if the attempt is retired. */
int attempt_post_to(struct controller *controller, const char *key, const struct event *event,
                    struct error *error);

#endif
