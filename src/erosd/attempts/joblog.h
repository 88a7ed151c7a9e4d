/*
 * A job's log files on the controller, written as the job's user. They hold the attempts in order.
 * What arrives of an attempt's log after the next attempt has begun, or the job has ended, goes to
 * a file beside them.
 */
#ifndef EROS_EROSD_ATTEMPTS_JOBLOG_H
#define EROS_EROSD_ATTEMPTS_JOBLOG_H

#include "erosd/attempts/context.h"

/* Creates the files and their folders, and empties them unless --open-mode says append. */
int joblog_prepare(const struct attempt_context *context, struct error *error);

/* Whether a full path is one of the logs, under whatever name. */
bool joblog_is_at(const struct attempt_context *context, const char *path);

/* Adds a line of our own to the job's standard error. */
void joblog_note(const struct attempt_context *context, const char *format, ...) PRINTF_LIKE(2);

#endif
