#include "agent/host/jobs.h"

#include <string.h>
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

static void add_step(struct host_jobs *jobs, int64_t id, const struct process *step)
{
    struct host_job *job = find(jobs, id);
    if (!job) {
        struct host_job *items = reallocarray(jobs->items, jobs->count + 1, sizeof *items);
        if (!items)
            return;
        jobs->items = items;
        job = &items[jobs->count++];
        *job = (struct host_job){.id = id, .started = time(NULL)};
    }
    processes_add(&job->steps, step);
    job->started = MIN(job->started, process_start_time(step));
    if (process_is_batch_step(step))
        job->kind = HOST_JOB_BATCH;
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

static void learn_from_task(struct host_job *job, const struct process *task)
{
    job->is_suspended |= freezer_holds(task->pid);
    if (job->kind == HOST_JOB_STEP && task->has_terminal)
        job->kind = HOST_JOB_INTERACTIVE;
    AUTO_FREE char *name = *job->name ? NULL : process_variable(task->pid, "SLURM_JOB_NAME");
    if (name)
        TEXT_PUT(job->name, "%s", text_printable(name));
}

static void add_processes(struct host_job *job, struct processes *all)
{
    if (!processes_mark_job(all, job->id))
        return;
    job->user = find_user(all);
    mark_strays(all, job);
    for (const struct process *process = all->items; process < all->items + all->count; process++) {
        if (!process->in_attempt || process_step_job(process))
            continue;
        processes_add(&job->processes, process);
        job->is_suspended |= process->is_stopped;
        if (processes_find(&job->steps, process->parent))
            learn_from_task(job, process);
    }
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
        if (id)
            add_step(jobs, id, &all.items[i]);
    }
    for (size_t i = 0; i < jobs->count; i++)
        add_processes(&jobs->items[i], &all);
    if (jobs->count > 0)
        qsort(jobs->items, jobs->count, sizeof *jobs->items, by_id);
}

void host_jobs_release(struct host_jobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++) {
        processes_release(&jobs->items[i].steps);
        processes_release(&jobs->items[i].processes);
    }
    free(jobs->items);
}
