/* What spank/eros changes in the environment of srun and of its tasks. */
#ifndef EROS_PLUGINS_SPANK_VARIABLES_H
#define EROS_PLUGINS_SPANK_VARIABLES_H

#include <slurm/spank.h>

/*
 * Inside srun. A job that asked for --gpus has SLURM_GPUS, with which srun would demand all of them
 * for a step on one of its nodes. A variant has its GPUs by the node, and a step gets those of its
 * nodes without asking. So the variable is hidden while srun reads its options.
 */
void srun_hide_gpus(void);
void srun_restore_gpus(void);

/* As the user, just before a task starts: sets the variables that differ by node. */
void task_prepare(spank_t spank);

#endif
