/*
 * spank/eros: Slurm's entry points. The plugin has two halves. Inside sbatch it looks at the folder
 * that a job is submitted from, with its user's rights. Inside slurmstepd it gives each step its
 * job's view of the files.
 */
#include <slurm/spank.h>

#include "plugins/spank/submit.h"

SPANK_PLUGIN(eros, 1)

int slurm_spank_init_post_opt(spank_t spank, int count, char **arguments)
{
    (void)count, (void)arguments;
    return spank_context() == S_CTX_ALLOCATOR ? submit_prepare(spank) : 0;
}
