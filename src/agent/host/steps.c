#include "agent/host/steps.h"

#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/process/processes.h"

static pid_t find_step(void)
{
    AUTO(processes_release) struct processes processes;
    processes_list(&processes, 0, NULL);
    for (size_t i = 0; i < processes.count; i++)
        if (process_step_job(&processes.items[i]))
            return processes.items[i].pid;
    return 0;
}

/* The id of the process that was started last, or 0. */
static long newest_process(void)
{
    struct error ignored;
    AUTO_FREE char *load = file_read("/proc/loadavg", 256, NULL, &ignored);
    const char *last_word = load ? strrchr(load, ' ') : NULL;
    return last_word ? strtol(last_word, NULL, 10) : 0;
}

bool steps_are_running(void)
{
    static _Thread_local pid_t step;
    static _Thread_local long newest_at_last_walk;
    struct process process;
    if (step && process_read(&process, step) && process_step_job(&process))
        return true;
    long newest = newest_process();
    if (step || newest == 0 || newest != newest_at_last_walk)
        step = find_step();
    newest_at_last_walk = newest;
    return step != 0;
}
