/* The slow work on users' files, each piece in a thread of its own. */
#ifndef EROS_EROSD_ATTEMPTS_FILE_TASK_H
#define EROS_EROSD_ATTEMPTS_FILE_TASK_H

#include "erosd/state/attempt.h"
#include "lib/stage/identity.h"

/* A private copy of an attempt, with what it takes to act for its user. */
struct attempt_context {
    struct controller *controller;
    struct attempt *attempt;
    json_object *record;
    struct identity user;
};

/* Takes the lock. */
int attempt_context_open(struct attempt_context *context, struct controller *controller,
                         const char *key, struct error *error);
void attempt_context_release(struct attempt_context *context);

/* Starts to pin or publish, if the attempt is due for it. Call with the lock held. */
void file_task_start(struct controller *controller, struct attempt *attempt);

/* Opens the log and, the first time, copies the inputs to the store:
 * attempt_context->attempt->inputs. */
int pin_inputs(struct attempt_context *context, struct error *error);

/* Writes the delivered outputs and the record of attempts to the submit directory. */
int publish_results(struct attempt_context *context, struct error *error);

#endif
