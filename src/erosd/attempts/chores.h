/* The slow work on users' files, each piece in a thread of its own. */
#ifndef EROS_EROSD_ATTEMPTS_CHORES_H
#define EROS_EROSD_ATTEMPTS_CHORES_H

#include "erosd/state/attempt.h"
#include "lib/stage/identity.h"

/* A private copy of an attempt, with what it takes to act for its user. */
struct errand {
    struct controller *controller;
    struct attempt *attempt;
    json_object *record;
    struct identity user;
};

/* Takes the lock. */
int errand_open(struct errand *errand, struct controller *controller, const char *key,
                struct error *error);
void errand_release(struct errand *errand);

/* Starts to pin or publish, if the attempt is due for it. Call with the lock held. */
void chores_start(struct controller *controller, struct attempt *attempt);

/* Opens the log and, the first time, copies the inputs to the store: errand->attempt->inputs. */
int pin_inputs(struct errand *errand, struct error *error);

/* Writes the delivered outputs and the record of attempts to the submit directory. */
int publish_results(struct errand *errand, struct error *error);

#endif
