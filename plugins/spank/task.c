/* Inside slurmstepd, as the user and just before a task starts: the variables that differ by node.
 */
#include <slurm/spank.h>

#include "lib/job/meeting.h"

static void put_variable(void *spank, const char *name, const char *value)
{
    if (value)
        spank_setenv(spank, name, value, 1);
    else
        spank_unsetenv(spank, name);
}

int slurm_spank_task_init(spank_t spank, int count, char **arguments)
{
    (void)count;
    (void)arguments;
    char **environment;
    char **command;
    int words;
    if (spank_get_item(spank, S_JOB_ENV, &environment) == ESPANK_SUCCESS && environment &&
        spank_get_item(spank, S_JOB_ARGV, &words, &command) == ESPANK_SUCCESS && command)
        meeting_prepare_task(environment, command, put_variable, spank);
    return 0;
}
