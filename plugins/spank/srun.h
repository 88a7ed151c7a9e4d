/*
 * Inside srun. A job that asked for --gpus has SLURM_GPUS, with which srun would demand all of them
 * for a step on one of its nodes. A variant has its GPUs by the node, and a step gets those of its
 * nodes without asking. So the variable is hidden while srun reads its options.
 */
#ifndef EROS_SPANK_SRUN_H
#define EROS_SPANK_SRUN_H

void srun_hide_gpus(void);
void srun_restore_gpus(void);

#endif
