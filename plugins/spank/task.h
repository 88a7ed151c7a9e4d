#ifndef EROS_PLUGINS_SPANK_TASK_H
#define EROS_PLUGINS_SPANK_TASK_H

#include <slurm/spank.h>

/* As the user, just before a task starts: sets the variables that differ by node. */
void task_prepare(spank_t spank);

#endif
