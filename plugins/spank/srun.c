#include "plugins/spank/srun.h"

#include <stdlib.h>

#include "lib/base/text.h"
#include "lib/config/scratch.h"

static const char *hidden;

/* A value that the script has changed is meant for srun. */
void srun_hide_gpus(void)
{
    const char *ours = getenv(GPUS_VARIABLE);
    if (ours && getenv(ATTEMPT_VARIABLE) && text_equal(getenv("SLURM_GPUS"), ours)) {
        hidden = ours;
        unsetenv("SLURM_GPUS");
    }
}

void srun_restore_gpus(void)
{
    if (hidden)
        setenv("SLURM_GPUS", hidden, false);
}
