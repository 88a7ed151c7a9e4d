/*
 * A private copy of an attempt, with what it takes to act for its user. A user's files may be slow
 * or hang, so whoever works on them holds no lock of the controller's, and goes by this copy.
 */
#ifndef EROS_EROSD_ATTEMPTS_CONTEXT_H
#define EROS_EROSD_ATTEMPTS_CONTEXT_H

#include "erosd/state/attempts.h"
#include "lib/stage/identity.h"

struct attempt_context {
    struct controller *controller;
    struct attempt *attempt;
    json_object *record;
    struct identity user;
};

#define AUTO_CONTEXT AUTO(attempt_context_release)

/*
 * Takes `posting`. The attempt may be a retired one. Fails with ESTALE if there is none, and with
 * ENODATA if its record is damaged.
 */
int attempt_context_open(struct attempt_context *context, struct controller *controller,
                         const char *key, struct error *error);
void attempt_context_release(struct attempt_context *context);

#endif
