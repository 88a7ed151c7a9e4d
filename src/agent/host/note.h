/* Tells a job's user something from the node, without the controller. */
#ifndef EROS_AGENT_HOST_NOTE_H
#define EROS_AGENT_HOST_NOTE_H

#include "lib/process/processes.h"

/*
 * Writes a line to the task's standard error, which is the job's log or its user's terminal. It
 * returns at once, since that may be a full pipe or a file on a dead server.
 */
void note_write(const struct process *task, const char *text);

/* The same in two steps, between which the task may end. The second frees the note. */
struct note *note_prepare(const struct process *task);
void note_send(struct note *note, const char *text);

#endif
