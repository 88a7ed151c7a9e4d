/* The slow work on users' files. Each task has a thread, and ends by posting an event. */
#ifndef EROS_EROSD_ATTEMPTS_FILE_TASK_H
#define EROS_EROSD_ATTEMPTS_FILE_TASK_H

#include "erosd/attempts/context.h"
#include "erosd/machine/step.h"

/* Call with `posting` held. The thread does the task that the attempt names once that is free. */
bool file_task_start(struct controller *controller, const char *key);

/* Opens the log and, the first time, copies the inputs to the store. */
int pin_inputs(const struct attempt_context *context, char digest[DIGEST_SIZE],
               struct error *error);

/* When the job's inputs were read, by the clock of the files. */
struct timespec pinned_at(const struct attempt_context *context);

/* For EROS_RESUME: waits until the other job's checkpoint is home, and makes one part of it. */
int resume_checkpoint(const struct attempt_context *context, struct part *part,
                      struct error *error);

/* Writes the outputs that are home, and the record of attempts, to the submit directory. */
int publish_results(const struct attempt_context *context, struct event *published,
                    struct error *error);

#endif
