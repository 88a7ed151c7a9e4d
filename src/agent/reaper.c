#include "agent/reaper.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "agent/host/processes.h"
#include "agent/meter/traffic.h"
#include "agent/owner/pause.h"
#include "agent/state/local_attempt.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/cache.h"

#define BUSY_SECONDS 0.05
#define IDLE_SECONDS 0.5
#define INBOX_SECONDS (7L * 24 * 3600)

static bool has_exited(const struct local_attempt *attempt)
{
    char path[PATH_MAX];
    struct stat status;
    scratch_path(path, attempt->agent->config.scratch_dir, attempt->key, SCRATCH_EXITED);
    return lstat(path, &status) == 0;
}

/* A job that has finished keeps its result and its upload, but not what it has left running. */
static void apply_condition(struct local_attempt *attempt)
{
    struct agent *agent = attempt->agent;
    {
        HOLD(&agent->lock);
        enum condition condition = agent_condition(agent);
        if (condition >= CONDITION_TESTING || attempt->halting)
            return;
        if (has_exited(attempt)) {
            attempt->halting = true;
            return;
        }
        local_attempt_interrupt(attempt, agent->conditions[condition],
                                condition == CONDITION_DISK_FULL);
    }
    /* Before any signal, lest a restarted agent take the job's exit for a finish. */
    struct error unstaged;
    local_attempt_save(attempt, &unstaged);
}

static void halt_processes(struct local_attempt *attempt)
{
    AUTO(processes_release) struct processes processes;
    processes_list(&processes, attempt->user.uid, attempt->key);
    HOLD(&attempt->agent->lock);
    if (attempt->halting_since == 0)
        attempt->halting_since = clock_seconds();
    bool out_of_time =
        attempt->fenced || clock_seconds() - attempt->halting_since >= attempt->grace;
    bool quiet = true;
    for (size_t i = 0; i < processes.count; i++) {
        const struct process *process = &processes.items[i];
        /* srun answers SIGTERM by killing its tasks, which must have time to checkpoint. */
        bool carries_output =
            text_equal(process->name, "srun") || text_equal(process->name, RELAY_NAME);
        if (!process->in_attempt)
            continue;
        if (out_of_time)
            kill(process->pid, SIGKILL);
        else if (!attempt->signalled && !carries_output)
            kill(process->pid, SIGTERM);
        quiet &=
            carries_output && attempt->peers_lost; /* srun would wait for the lost node's tasks */
    }
    attempt->signalled |= !quiet;
    if (quiet != attempt->quiet)
        pthread_cond_broadcast(&attempt->agent->changed);
    attempt->quiet = quiet;
}

static void *remove_scratch(void *argument)
{
    struct local_attempt *attempt = argument;
    char job[PATH_MAX];
    struct error error;
    scratch_path(job, attempt->agent->config.scratch_dir, attempt->key, SCRATCH_JOB);
    {
        /* Root must not walk a tree that its user could swap for a link meanwhile. */
        ACT_AS(&attempt->user);
        folder_remove(job, &error);
    }
    if (rmdir(job) < 0 && errno != ENOENT)
        log_line("cannot empty %s as its user; it stays", job);
    else if (folder_remove(attempt->folder, &error) < 0)
        log_line("%s", error.text);
    local_attempt_leave(attempt);
    return NULL;
}

/* True once nothing of a fenced attempt is left. Call with the lock held. */
static bool see_out(struct local_attempt *attempt)
{
    if (!attempt->fenced || !attempt->quiet || attempt->users > 0)
        return false;
    if (!attempt->removed) {
        attempt->users += attempt->removed = thread_start(remove_scratch, attempt);
        return false;
    }
    struct process step;
    return !process_read(&step, attempt->batch_step_pid) || !text_equal(step.name, "slurmstepd");
}

/* Others only ever add to the front of the list, so an attempt's `next` holds without the lock. */
static struct local_attempt *first_attempt(struct agent *agent)
{
    HOLD(&agent->lock);
    return agent->attempts;
}

static void tend_attempts(struct agent *agent)
{
    for (struct local_attempt *attempt = first_attempt(agent); attempt; attempt = attempt->next) {
        apply_condition(attempt);
        if (attempt->halting)
            halt_processes(attempt);
    }
    HOLD(&agent->lock);
    for (struct local_attempt **link = &agent->attempts, *attempt; (attempt = *link);) {
        if (!see_out(attempt)) {
            link = &attempt->next;
            continue;
        }
        *link = attempt->next;
        traffic_dismiss(attempt);
        pthread_mutex_destroy(&attempt->committing);
        free(attempt);
        pthread_cond_broadcast(&agent->changed);
    }
}

static bool has_urgent_work(const struct agent *agent)
{
    for (const struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next)
        if (attempt->halting && (!attempt->quiet || attempt->fenced))
            return true;
    return false;
}

/* Logs stay in the inbox when a job ends before its script starts. */
static void sweep_inbox(const char *scratch_dir)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" SCRATCH_INBOX, scratch_dir);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            time(NULL) - status.st_mtime > INBOX_SECONDS)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
}

void *reaper_run(void *argument)
{
    struct agent *agent = argument;
    const char *scratch_dir = agent->config.scratch_dir;
    sweep_inbox(scratch_dir);
    for (;; clock_sleep(BUSY_SECONDS)) {
        cache_give_way(agent->cache);
        agent_set_condition(agent, CONDITION_DISK_FULL,
                            scratch_is_full(scratch_dir) ? SCRATCH_FULL_REASON : NULL);
        pause_expire(agent);
        tend_attempts(agent);
        HOLD(&agent->lock);
        if (!has_urgent_work(agent))
            thread_wait_until(&agent->changed, &agent->lock, clock_seconds() + IDLE_SECONDS);
    }
    return NULL;
}
