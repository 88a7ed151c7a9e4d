#include "plugins/spank/variables.h"

#include <stdlib.h>

#include "lib/base/text.h"
#include "lib/config/scratch.h"
#include "lib/job/meeting.h"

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

static void put_variable(void *spank, const char *name, const char *value)
{
    if (value)
        spank_setenv(spank, name, value, 1);
    else
        spank_unsetenv(spank, name);
}

void task_prepare(spank_t spank)
{
    char **environment;
    char **command;
    int words;
    if (spank_get_item(spank, S_JOB_ENV, &environment) == ESPANK_SUCCESS && environment &&
        spank_get_item(spank, S_JOB_ARGV, &words, &command) == ESPANK_SUCCESS && command)
        meeting_prepare_task(environment, command, put_variable, spank);
}
