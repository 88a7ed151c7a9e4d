#include "agent/host/jobs.h"

#include <signal.h>
#include <sys/param.h>

#include "agent/host/freezer.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

static struct host_job *find(const struct host_jobs *jobs, int64_t id)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->items[i].id == id)
            return &jobs->items[i];
    return NULL;
}

const struct host_job *host_jobs_find(const struct host_jobs *jobs, int64_t id)
{
    return find(jobs, id);
}

const struct host_job *host_job_of_process(const struct host_jobs *jobs, pid_t pid)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (processes_find(&jobs->items[i].processes, pid))
            return &jobs->items[i];
    return NULL;
}

static void add_job(struct host_jobs *jobs, int64_t id)
{
    struct host_job *items = reallocarray(jobs->items, jobs->count + 1, sizeof *items);
    if (!items)
        return;
    jobs->items = items;
    items[jobs->count++] = (struct host_job){.id = id};
}

static void add_steps(struct host_job *job, const struct processes *all)
{
    job->started = time(NULL);
    for (const struct process *step = all->items; step < all->items + all->count; step++) {
        if (process_step_job(step) != job->id)
            continue;
        processes_add(&job->steps, step);
        job->started = MIN(job->started, process_start_time(step));
        if (process_step_is(step, "batch"))
            job->kind = HOST_JOB_BATCH;
    }
}

/* A process may set its own variables, so the user is taken only from below a slurmstepd. */
static uid_t find_user(const struct processes *all)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].in_attempt && all->items[i].user != 0)
            return all->items[i].user;
    return 0;
}

/* The shell that salloc starts on this machine has the job's id too, but not the node's name. */
static void mark_strays(struct processes *all, const struct host_job *job)
{
    char id[24];
    TEXT_PUT(id, "%lld", (long long)job->id);
    for (struct process *process = all->items; process < all->items + all->count; process++) {
        if (process->in_attempt || process->user != job->user || process_step_job(process) ||
            !process_has_variable(process->pid, "SLURM_JOB_ID", id) ||
            !process_has_variable(process->pid, "SLURMD_NODENAME", NULL))
            continue;
        process->in_attempt = true;
        processes_mark_descendants(all, process->pid);
    }
}

static void mark_known(struct processes *all, const struct processes *known)
{
    for (struct process *process = all->items; process < all->items + all->count; process++) {
        const struct process *same = processes_find(known, process->pid);
        if (!same || same->start_ticks != process->start_ticks)
            continue;
        process->in_attempt = true;
        processes_mark_descendants(all, process->pid);
    }
}

static void learn_from_task(struct host_job *job, const struct process *task,
                            const struct process *step)
{
    job->is_suspended |= freezer_holds(task->pid);
    if (job->kind == HOST_JOB_STEP && task->has_terminal)
        job->kind = HOST_JOB_INTERACTIVE;
    if (!job->task.pid && (job->kind != HOST_JOB_BATCH || process_step_is(step, "batch")))
        job->task = *task;
    AUTO_FREE char *name = *job->name ? NULL : process_variable(task->pid, "SLURM_JOB_NAME");
    if (name)
        TEXT_PUT(job->name, "%s", text_printable(name));
}

/* The extern step only sleeps, and a task's epilog runs once the task has ended. */
static bool is_slurms_own(const struct process *child, const struct process *step)
{
    return process_step_is(step, "extern") ||
           process_has_variable(child->pid, "SLURM_SCRIPT_CONTEXT", "epilog_task");
}

static void describe(struct host_job *job, struct processes *all, const struct processes *known)
{
    add_steps(job, all);
    processes_mark_job(all, job->id);
    if (job->user == 0)
        job->user = find_user(all);
    mark_known(all, known);
    if (job->user != 0) /* the node's prolog and epilog are root's, and have the same variables */
        mark_strays(all, job);
    for (const struct process *process = all->items; process < all->items + all->count; process++) {
        const struct process *step = processes_find(&job->steps, process->parent);
        if (!process->in_attempt || process_step_job(process) ||
            (step && is_slurms_own(process, step)))
            continue;
        processes_add(&job->processes, process);
        job->is_suspended |= process->is_stopped;
        if (step)
            learn_from_task(job, process, step);
    }
}

void host_job_look_again(struct host_job *job)
{
    AUTO(processes_release) struct processes all;
    processes_list(&all, EVERY_USER, NULL);
    AUTO(host_job_release) struct host_job before = *job;
    *job = (struct host_job){.id = before.id, .user = before.user};
    describe(job, &all, &before.processes);
}

void host_job_resume(const struct host_job *job)
{
    /* SIGCONT comes first, since it discards the SIGTSTP that a frozen process has yet to take. */
    for (size_t i = 0; i < job->processes.count; i++)
        kill(job->processes.items[i].pid, SIGCONT);
    for (size_t i = 0; i < job->processes.count; i++)
        freezer_thaw(job->processes.items[i].pid);
}

void host_job_release(struct host_job *job)
{
    processes_release(&job->steps);
    processes_release(&job->processes);
}

static int by_id(const void *left, const void *right)
{
    int64_t first = ((const struct host_job *)left)->id;
    int64_t second = ((const struct host_job *)right)->id;
    return (first > second) - (first < second);
}

void host_jobs_list(struct host_jobs *jobs)
{
    *jobs = (struct host_jobs){0};
    AUTO(processes_release) struct processes all;
    processes_list(&all, EVERY_USER, NULL);
    for (size_t i = 0; i < all.count; i++) {
        int64_t id = process_step_job(&all.items[i]);
        if (id && !find(jobs, id))
            add_job(jobs, id);
    }
    for (size_t i = 0; i < jobs->count; i++)
        describe(&jobs->items[i], &all, &(struct processes){0});
    if (jobs->count > 0)
        qsort(jobs->items, jobs->count, sizeof *jobs->items, by_id);
}

void host_jobs_release(struct host_jobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++)
        host_job_release(&jobs->items[i]);
    free(jobs->items);
}
