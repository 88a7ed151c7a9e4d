#include "plugins/spank/task.h"

#include "lib/job/meeting.h"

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
