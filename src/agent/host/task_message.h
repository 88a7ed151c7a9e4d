/* Tells a job's user something from the node, without the controller. */
#ifndef EROS_AGENT_HOST_TASK_MESSAGE_H
#define EROS_AGENT_HOST_TASK_MESSAGE_H

#include "lib/process/processes.h"

/*
 * Writes a line to the task's standard error, which is the job's log or its user's terminal. It
 * returns at once, since that may be a full pipe or a file on a dead server.
 */
void task_message_write(const struct process *task, const char *text);

/* The same in two steps, between which the task may end. The second frees the message. */
struct task_message *task_message_prepare(const struct process *task);
void task_message_send(struct task_message *message, const char *text);

#endif
