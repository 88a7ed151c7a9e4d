#include "agent/warning.h"

#include <fcntl.h>
#include <signal.h>

#include "agent/work/looks.h"

/* 0 on a node that is not the batch host. */
static pid_t read_shell(const struct local_attempt *attempt)
{
    char path[PATH_MAX];
    char text[16] = "";
    struct error absent;
    local_attempt_path(path, attempt, SCRATCH_SHELL);
    AUTO_CLOSE int fd = identity_open(&attempt->user, path, O_RDONLY, 0, &absent);
    return fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? (pid_t)strtol(text, NULL, 10) : 0;
}

/* The batch step's only task is the launcher, which is none of the attempt's processes. */
static bool is_task(const struct local_attempt *attempt, const struct process *process)
{
    struct process parent;
    return process_read(&parent, process->parent) && process_step_job(&parent) == attempt->job_id;
}

bool warning_was_for(const struct local_attempt *attempt, const struct process *process)
{
    const struct warning *warning = &attempt->warning;
    if (!warning->signal || !process->in_attempt || process_carries_output(process))
        return false;
    return warning->is_for_shell ? process->pid == warning->shell : is_task(attempt, process);
}

void warning_send(struct local_attempt *attempt, const struct processes *processes)
{
    struct error none;
    AUTO_JSON json_object *record = local_attempt_record(attempt, &none);
    int signal = (int)json_integer(record, "signal");
    if (signal <= 0 || signal == SIGKILL || signal == SIGSTOP)
        return;
    attempt->warning =
        (struct warning){signal, json_flag(record, "signals_shell"), .shell = read_shell(attempt)};
    saves_note_signal(attempt, &(struct signal_news){0});
    for (size_t i = 0; i < processes->count; i++)
        if (warning_was_for(attempt, &processes->items[i]))
            kill(processes->items[i].pid, signal);
}

/* The shell may pass it on and exit, and another node cannot even see the shell. */
bool warning_is_pending(const struct local_attempt *attempt, const struct processes *processes)
{
    if (attempt->warning.is_for_shell)
        return true;
    for (size_t i = 0; i < processes->count; i++)
        if (warning_was_for(attempt, &processes->items[i]))
            return true;
    return false;
}
