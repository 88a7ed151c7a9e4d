#include "agent/owner/plain_job.h"

#include <assert.h>
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "agent/host/task_message.h"
#include "lib/base/clock.h"
#include "lib/base/fields.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/config/job_hold.h"

#define HOLD_VERSION 1
#define HOLD_BYTES_MAX 4096
#define SLURM_SECONDS 2.0  /* for Slurm to signal a job on all its nodes */
#define PROMPT_SECONDS 0.5 /* a shell that has had no child for so long is at its prompt */
#define KILL_SECONDS 10    /* what outlives SIGKILL for so long is left to Slurm */
#define SHELLS "sh,bash,dash,zsh,ksh,mksh,fish,csh,tcsh"

static const struct field fields[] = {
    FIELD(struct plain_job, host.id),
    FIELD(struct plain_job, started_at),
    FIELD(struct plain_job, stopped_at),
    FIELD(struct plain_job, is_interrupted),
    FIELD(struct plain_job, has_script),
    FIELD(struct plain_job, has_other_nodes),
    FIELD(struct plain_job, is_signalled),
    FIELD(struct plain_job, has_filled_disk),
    {0},
};

static int64_t milliseconds_now(void)
{
    return (int64_t)(clock_seconds() * 1e3);
}

struct plain_job *plain_job_create(const struct host_job *host)
{
    struct plain_job *job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    job->host = (struct host_job){.id = host->id, .user = host->user};
    job->stopped_at = milliseconds_now();
    job->started_at = job->stopped_at - 1000 * (time(NULL) - host->started);
    job->busy_at = clock_seconds();
    return job;
}

/* Beside a script the steps are not held, so that its srun returns. */
static const char *hold_path(char path[PATH_MAX], const struct plain_job *job,
                             const struct agent *agent)
{
    text_put(path, PATH_MAX, HOLD_FILE, agent->config.run_dir, (long long)job->host.id,
             job->has_script ? HOLD_OF_BATCH : HOLD_OF_STEPS);
    return path;
}

/* A file that cannot be written must not keep the owner from the machine. */
static void store(const struct plain_job *job, const struct agent *agent)
{
    char folder[PATH_MAX];
    char path[PATH_MAX];
    struct error error;
    AUTO_JSON json_object *state = fields_to_json(fields, job);
    json_set_integer(state, "version", HOLD_VERSION);
    json_set_text(state, "boot_id", agent->boot_id);
    json_set_integer(state, "uid", job->host.user);
    TEXT_PUT(folder, HOLDS_FOLDER, agent->config.run_dir);
    if (folder_create(folder, 0700, &error) < 0 ||
        json_save(hold_path(path, job, agent), state, 0600, &error) < 0)
        log_line("%s", error.text);
}

static struct plain_job *load(const char *path, const struct agent *agent)
{
    struct error unreadable;
    AUTO_JSON json_object *state = json_load(path, HOLD_BYTES_MAX, &unreadable);
    if (!text_equal(json_text(state, "boot_id"), agent->boot_id) ||
        !json_flag(state, "is_interrupted"))
        return NULL;
    struct plain_job *job =
        plain_job_create(&(struct host_job){.user = (uid_t)json_integer(state, "uid")});
    if (job)
        fields_from_json(fields, job, state);
    return job;
}

struct plain_job *plain_jobs_recover(const struct agent *agent)
{
    char path[PATH_MAX];
    TEXT_PUT(path, HOLDS_FOLDER, agent->config.run_dir);
    DIR *folder = opendir(path);
    if (!folder)
        return NULL;
    struct plain_job *first = NULL;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char own_path[PATH_MAX];
        TEXT_PUT(path, HOLDS_FOLDER "/%s", agent->config.run_dir, entry->d_name);
        struct plain_job *job = load(path, agent);
        if (job && text_equal(path, hold_path(own_path, job, agent))) {
            job->next = first;
            first = job;
        } else {
            free(job);
            unlink(path);
        }
    }
    closedir(folder);
    return first;
}

void plain_job_release(struct plain_job *job, const struct agent *agent)
{
    char path[PATH_MAX];
    unlink(hold_path(path, job, agent));
    host_job_release(&job->host);
    free(job);
}

static bool has_other_nodes(const struct process *task)
{
    AUTO_FREE char *count = process_variable(task->pid, "SLURM_JOB_NUM_NODES");
    return (count && !text_equal(count, "1")) ||
           process_has_variable(task->pid, "SLURM_HET_SIZE", NULL);
}

static void warn(const struct plain_job *job, const struct agent *agent, const char *reason)
{
    char notice[2 * REASON_SIZE];
    if (job->has_filled_disk)
        TEXT_PUT(notice, "the scratch disk of %s is full", agent->node->name);
    else
        TEXT_PUT(notice, "%s is taken back by its owner%s%s", agent->node->name,
                 *reason ? ": " : "", reason);
    TEXT_APPEND(notice, "; this job is stopped within %d s", agent->config.stop_timeout);
    task_message_write(&job->host.task, notice);
}

static void interrupt(struct plain_job *job, const struct agent *agent, const char *reason)
{
    struct host_job *host = &job->host;
    job->has_script = host->kind == HOST_JOB_BATCH;
    job->has_other_nodes = has_other_nodes(&host->task);
    store(job, agent);
    host_job_look_again(host);
    if (!host->task.pid) {
        char path[PATH_MAX];
        unlink(hold_path(path, job, agent));
        return;
    }
    log_line("stopping job %lld", (long long)host->id);
    warn(job, agent, reason);
    job->is_interrupted = true;
    job->is_signalled = false;
    store(job, agent);
}

static void signal_all(const struct processes *processes, int signal)
{
    for (size_t i = 0; i < processes->count; i++)
        if (signal == SIGKILL || !process_carries_output(&processes->items[i]))
            kill(processes->items[i].pid, signal);
}

static bool are_all_shells(const struct processes *processes)
{
    for (size_t i = 0; i < processes->count; i++)
        if (!processes->items[i].has_terminal || !text_list_has(SHELLS, processes->items[i].name))
            return false;
    return true;
}

/*
 * A job on several nodes is requeued at once, and Slurm then signals all its tasks. A second
 * SIGTERM might kill what saves its work, so ours is only for what those tasks leave behind.
 */
static bool leaves_sigterm_to_slurm(const struct plain_job *job, double waited, int grace)
{
    if (!job->has_other_nodes || (!job->is_settled && waited >= MIN(SLURM_SECONDS, grace / 2.0)))
        return false;
    const struct host_job *host = &job->host;
    for (size_t i = 0; i < host->processes.count; i++)
        if (processes_find(&host->steps, host->processes.items[i].parent))
            return true;
    return false;
}

static void send_due_signal(struct plain_job *job, const struct agent *agent, double waited)
{
    const struct processes *processes = &job->host.processes;
    int grace = agent->config.stop_timeout;
    if (!are_all_shells(processes))
        job->busy_at = clock_seconds();
    if (waited >= grace) {
        signal_all(processes, SIGKILL);
    } else if (!job->is_signalled && !leaves_sigterm_to_slurm(job, waited, grace)) {
        signal_all(processes, SIGTERM);
        job->is_signalled = true;
        if (job->is_interrupted)
            store(job, agent);
    } else if (clock_seconds() - job->busy_at >= PROMPT_SECONDS) {
        signal_all(processes, SIGHUP); /* at its prompt, a shell ignores SIGTERM */
    }
}

void plain_job_tend(struct plain_job *job, const struct agent *agent, const char *reason)
{
    assert(!thread_holds(&agent->lock));
    char path[PATH_MAX];
    host_job_look_again(&job->host);
    if (job->is_interrupted)
        utimensat(AT_FDCWD, hold_path(path, job, agent), NULL, 0);
    else if (job->host.task.pid)
        interrupt(job, agent, reason);
    double waited = (double)(milliseconds_now() - job->stopped_at) / 1e3;
    send_due_signal(job, agent, waited);
    if (job->host.is_suspended)
        host_job_resume(&job->host);
    job->is_gone =
        job->host.processes.count == 0 || waited >= agent->config.stop_timeout + KILL_SECONDS;
}
