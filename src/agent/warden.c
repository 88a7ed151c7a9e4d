#include "agent/warden.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "agent/host/processes.h"
#include "agent/meter/traffic.h"
#include "agent/owner/pause.h"
#include "agent/state/guest.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/cache.h"

#define BUSY_SECONDS 0.05
#define IDLE_SECONDS 0.5
#define INBOX_SECONDS (7L * 24 * 3600)

static bool has_exited(const struct guest *guest)
{
    char path[PATH_MAX];
    struct stat status;
    scratch_path(path, guest->agent->config.scratch_dir, guest->key, SCRATCH_EXITED);
    return lstat(path, &status) == 0;
}

/* A job that has finished keeps its result and its upload, but not what it has left running. */
static void apply_condition(struct guest *guest)
{
    struct agent *agent = guest->agent;
    {
        HOLD(&agent->lock);
        enum condition condition = agent_condition(agent);
        if (condition >= CONDITION_TESTING || guest->halting)
            return;
        if (has_exited(guest)) {
            guest->halting = true;
            return;
        }
        guest_interrupt(guest, agent->conditions[condition], condition == CONDITION_DISK_FULL);
    }
    /* Before any signal, lest a restarted agent take the job's exit for a finish. */
    struct error unstaged;
    guest_save(guest, &unstaged);
}

static void halt_processes(struct guest *guest)
{
    AUTO(processes_release) struct processes processes;
    processes_list(&processes, guest->user.uid, guest->key);
    HOLD(&guest->agent->lock);
    if (guest->halting_since == 0)
        guest->halting_since = clock_seconds();
    bool out_of_time = guest->fenced || clock_seconds() - guest->halting_since >= guest->grace;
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
        else if (!guest->signalled && !carries_output)
            kill(process->pid, SIGTERM);
        quiet &=
            carries_output && guest->peers_lost; /* srun would wait for the lost node's tasks */
    }
    guest->signalled |= !quiet;
    if (quiet != guest->quiet)
        pthread_cond_broadcast(&guest->agent->changed);
    guest->quiet = quiet;
}

static void *remove_scratch(void *argument)
{
    struct guest *guest = argument;
    char job[PATH_MAX];
    struct error error;
    scratch_path(job, guest->agent->config.scratch_dir, guest->key, SCRATCH_JOB);
    {
        /* Root must not walk a tree that its user could swap for a link meanwhile. */
        ACT_AS(&guest->user);
        folder_remove(job, &error);
    }
    if (rmdir(job) < 0 && errno != ENOENT)
        log_line("cannot empty %s as its user; it stays", job);
    else if (folder_remove(guest->folder, &error) < 0)
        log_line("%s", error.text);
    guest_leave(guest);
    return NULL;
}

/* True once nothing of a fenced guest is left. Call with the lock held. */
static bool see_out(struct guest *guest)
{
    if (!guest->fenced || !guest->quiet || guest->users > 0)
        return false;
    if (!guest->removed) {
        guest->users += guest->removed = thread_start(remove_scratch, guest);
        return false;
    }
    struct process step;
    return !process_read(&step, guest->batch_step_pid) || !text_equal(step.name, "slurmstepd");
}

/* Others only ever add to the front of the list, so a guest's `next` holds without the lock. */
static struct guest *first_guest(struct agent *agent)
{
    HOLD(&agent->lock);
    return agent->guests;
}

static void tend_guests(struct agent *agent)
{
    for (struct guest *guest = first_guest(agent); guest; guest = guest->next) {
        apply_condition(guest);
        if (guest->halting)
            halt_processes(guest);
    }
    HOLD(&agent->lock);
    for (struct guest **link = &agent->guests, *guest; (guest = *link);) {
        if (!see_out(guest)) {
            link = &guest->next;
            continue;
        }
        *link = guest->next;
        traffic_dismiss(guest);
        pthread_mutex_destroy(&guest->committing);
        free(guest);
        pthread_cond_broadcast(&agent->changed);
    }
}

static bool has_urgent_work(const struct agent *agent)
{
    for (const struct guest *guest = agent->guests; guest; guest = guest->next)
        if (guest->halting && (!guest->quiet || guest->fenced))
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

void *warden_run(void *argument)
{
    struct agent *agent = argument;
    const char *scratch_dir = agent->config.scratch_dir;
    sweep_inbox(scratch_dir);
    for (;; clock_sleep(BUSY_SECONDS)) {
        cache_give_way(agent->cache);
        agent_set_condition(agent, CONDITION_DISK_FULL,
                            scratch_is_full(scratch_dir) ? SCRATCH_FULL_REASON : NULL);
        pause_expire(agent);
        tend_guests(agent);
        HOLD(&agent->lock);
        if (!has_urgent_work(agent))
            thread_wait_until(&agent->changed, &agent->lock, clock_seconds() + IDLE_SECONDS);
    }
    return NULL;
}
