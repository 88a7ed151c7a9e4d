/*
 * The half that runs inside slurmstepd, which serves one step on one node.
 *
 * Every step gets a mount namespace in which other people's homes are hidden. A step of an #EROS
 * job also finds the job's folders there, at the paths that they have on the controller. slurmstepd
 * itself enters it, since it opens the files of `srun --output` before it starts any task.
 */
#ifndef EROS_PLUGINS_SPANK_STEP_H
#define EROS_PLUGINS_SPANK_STEP_H

#include <slurm/spank.h>

void step_begin(spank_t spank);
/* In a task's process. Ends it if the step did not get its namespace. */
void step_check_task(void);
void step_end(void);

#endif
