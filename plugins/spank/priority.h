/*
 * Starts each task, of any job, at idle priority and as the first to be killed for memory, where
 * the node's agent asks for that. slurmstepd itself keeps its priority, since it stops the tasks.
 * A failure is logged, and the task runs all the same.
 */
#ifndef EROS_PLUGINS_SPANK_PRIORITY_H
#define EROS_PLUGINS_SPANK_PRIORITY_H

#include <slurm/spank.h>

/* In slurmstepd, before the others. */
void priority_begin(void);
/* In a task's process while it is still root, so that its user cannot undo this. */
void priority_lower_task(void);
/* In slurmstepd, once Slurm has placed the task and before that starts. */
void priority_place_task(spank_t spank);

#endif
