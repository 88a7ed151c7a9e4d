/*
 * The answer to `eros why`, as it is put together. Several things can keep a job at once, so each
 * part adds its sentences: where the job stands, and what happens next. Call these with the
 * controller's lock held.
 */
#ifndef EROS_EROSD_REPORTS_EXPLANATION_H
#define EROS_EROSD_REPORTS_EXPLANATION_H

#include <sys/param.h>

#include "erosd/reports/status.h"
#include "lib/base/units.h"

struct explanation {
    const struct controller *controller;
    json_object *reply;
    char id[JOB_NAME_MAX]; /* as Slurm's commands take it */
};

/* Starts the reply with its lists, all empty. */
void explanation_open(struct explanation *why, const struct controller *controller,
                      json_object *reply);

/* Adds a sentence on where the job stands. The first `cause` is the one that programs get. */
void explanation_reason(struct explanation *why, const char *cause, const char *format, ...)
    PRINTF_LIKE(3);
/* Adds a sentence on what happens next, or on what the user can do. */
void explanation_next(struct explanation *why, const char *format, ...) PRINTF_LIKE(2);
bool explanation_has_reason(const struct explanation *why);

void explanation_variant(struct explanation *why, const char *name, const char *verdict,
                         const char *reason);
/* Adds a node that the job waits for, with what will become of it. */
void explanation_node(struct explanation *why, const struct node *node);

/* The parts, for a job that Slurm has not started, and for an attempt. */
void explain_pending(struct explanation *why, const struct job *job);
/* `job` is NULL once Slurm has forgotten it. */
void explain_attempt(struct explanation *why, const struct attempt *attempt, const struct job *job);

/* A number of seconds for a sentence. It lasts until the end of the block. */
#define SPAN(seconds) duration_text((char[QUANTITY_SIZE]){0}, MAX(seconds, 1))

#endif
