/* A job's log files on the controller, written as the job's user. */
#ifndef EROS_EROSD_ATTEMPTS_JOBLOG_H
#define EROS_EROSD_ATTEMPTS_JOBLOG_H

#include "erosd/attempts/file_task.h"

/* Creates the files, and empties them for a first attempt unless --open-mode says append. */
int joblog_prepare(const struct attempt_context *context, struct error *error);

/* Adds a line of our own to the job's standard error. */
void joblog_note(const struct attempt_context *context, const char *format, ...) PRINTF_LIKE(2);

/*
 * Appends the piece of a stream that starts at `offset`, exactly once however often it is sent.
 * Returns the offset that the node should send next.
 */
int64_t joblog_append(const struct attempt_context *context, enum stream stream, int64_t offset,
                      const char *data, size_t size, struct error *error);

#endif
