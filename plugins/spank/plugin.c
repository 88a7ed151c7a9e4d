/*
 * spank/eros: Slurm's entry points. The plugin has two halves. Inside sbatch it looks at the folder
 * that a job is submitted from, with its user's rights. Inside slurmstepd it gives each step its
 * job's view of the files, and each task its idle priority.
 */
#include <slurm/spank.h>

#include "lib/base/cleanup.h"
#include "plugins/spank/hold.h"
#include "plugins/spank/priority.h"
#include "plugins/spank/step.h"
#include "plugins/spank/submit.h"
#include "plugins/spank/variables.h"

SPANK_PLUGIN(eros, 1)

int slurm_spank_init(spank_t spank, UNUSED int count, UNUSED char **arguments)
{
    if (spank_context() == S_CTX_REMOTE) {
        priority_begin();
        step_begin(spank);
    } else if (spank_context() == S_CTX_LOCAL) {
        srun_hide_gpus();
    }
    return 0;
}

int slurm_spank_init_post_opt(spank_t spank, UNUSED int count, UNUSED char **arguments)
{
    srun_restore_gpus();
    return spank_context() == S_CTX_ALLOCATOR ? submit_prepare(spank) : 0;
}

int slurm_spank_task_init_privileged(UNUSED spank_t spank, UNUSED int count,
                                     UNUSED char **arguments)
{
    priority_lower_task();
    return 0;
}

int slurm_spank_task_post_fork(spank_t spank, UNUSED int count, UNUSED char **arguments)
{
    priority_place_task(spank);
    return 0;
}

int slurm_spank_task_init(spank_t spank, UNUSED int count, UNUSED char **arguments)
{
    step_check_task();
    task_prepare(spank);
    return 0;
}

int slurm_spank_task_exit(spank_t spank, UNUSED int count, UNUSED char **arguments)
{
    hold_wait(spank);
    return 0;
}

int slurm_spank_exit(UNUSED spank_t spank, UNUSED int count, UNUSED char **arguments)
{
    if (spank_context() == S_CTX_REMOTE)
        step_end();
    return 0;
}
