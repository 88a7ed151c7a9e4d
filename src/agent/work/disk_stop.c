#include "agent/work/disk_stop.h"

#include <errno.h>
#include <signal.h>

#include "agent/host/task_message.h"
#include "agent/owner/yield.h"
#include "agent/work/log.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/stage/cache.h"

#define LOOK_SECONDS 0.1
#define KILL_SECONDS 10 /* after StopTimeout, for SIGKILL to take effect */

static atomic_bool is_stopping_plain;

/* False unless the reserve is in use. `space` counts the cache as free. */
static bool look_at_reserve(struct disk_space *space, struct agent *agent)
{
    if (disk_space_read(space, agent->config.scratch_dir) < 0)
        return false;
    space->free += cache_size(agent->cache);
    return space->free < space->reserve;
}

bool disk_reserve_is_used(struct agent *agent)
{
    struct disk_space space;
    return look_at_reserve(&space, agent);
}

/* Frees a margin more than is needed, or the next job to write would be stopped at once. */
static struct removal restore_reserve(struct agent *agent, const struct job_files *files,
                                      const struct identity *user)
{
    struct disk_space space;
    if (!look_at_reserve(&space, agent))
        return (struct removal){0};
    return job_files_remove(files, user, space.margin - disk_space_for_jobs(&space));
}

static void explain(struct error *told, const struct agent *agent, int64_t written,
                    const struct removal *removal)
{
    char first[QUANTITY_SIZE];
    char second[QUANTITY_SIZE];
    struct disk_space space;
    disk_space_read(&space, agent->config.scratch_dir);
    error_set(told, ENOSPC,
              "this job was stopped for filling the scratch disk: it had written %s, and the last "
              "%s are kept for the machine's owner",
              size_text(first, (double)written), size_text(second, (double)space.reserve));
    if (removal->count == 0)
        return;
    TEXT_APPEND(told->text, "; to make room, '%s'", removal->first);
    if (removal->count > 1)
        TEXT_APPEND(told->text, " and %d more of its newest files were", removal->count - 1);
    else
        TEXT_APPEND(told->text, " was");
    TEXT_APPEND(told->text, " removed (%s)", size_text(first, (double)removal->bytes));
    text_printable(told->text);
}

/* As a follower it keeps the attempt from stopping, so no outputs are listed before it is done. */
static void *follow_stop(void *argument)
{
    struct local_attempt *attempt = argument;
    struct agent *agent = attempt->agent;
    while (local_attempt_sleep(attempt, LOOK_SECONDS))
        ;
    struct job_files files;
    struct removal removal;
    job_files_find(&files, agent, attempt, NULL);
    files.is_users_only_work = attempt->filling.is_users_only_work;
    {
        HOLD(&attempt->committing);
        removal = restore_reserve(agent, &files, &attempt->user);
        attempt->filling.has_lost_files = removal.count > 0;
    }
    struct error message;
    explain(&message, agent, attempt->filling.written, &removal);
    tell_user(attempt, &(struct error){0}, &message);
    local_attempt_unfollow(attempt);
    return NULL;
}

void disk_stop_attempt(struct local_attempt *attempt, const struct host_job *job, int64_t written)
{
    bool is_users_only_work = job && job_is_users_only_work(job);
    local_attempt_notice_exit(attempt);
    {
        HOLD(&attempt->agent->lock);
        if (attempt->filling.written > 0)
            return;
        attempt->filling.written = written;
        attempt->filling.is_users_only_work = is_users_only_work;
        /* Its results leave the disk by being delivered. */
        if (attempt->stop_news.has_exited_well)
            return;
        local_attempt_follow(attempt, follow_stop);
    }
    char reason[REASON_SIZE];
    char size[QUANTITY_SIZE];
    TEXT_PUT(reason, SCRATCH_FULL_REASON ", since this job has written %s to it",
             size_text(size, (double)written));
    local_attempt_interrupt(attempt, reason, true);
}

struct plain_stop {
    struct agent *agent;
    int64_t job_id;
    int64_t written;
    struct job_files files;
    struct process task;
};

/* False once it has no processes. */
static bool signal_plain(int64_t job_id, int signal)
{
    AUTO(host_jobs_release) struct host_jobs jobs;
    host_jobs_list(&jobs);
    const struct host_job *job = host_jobs_find(&jobs, job_id);
    for (size_t i = 0; job && i < job->processes.count; i++)
        kill(job->processes.items[i].pid, signal);
    return job && job->processes.count > 0;
}

/* Its time to save ends early if the reserve is touched. */
static void end_plain(const struct plain_stop *stop)
{
    yield_stop_disk_filler(stop->agent, stop->job_id);
    double deadline = clock_seconds() + stop->agent->config.stop_timeout;
    while (clock_seconds() < deadline + KILL_SECONDS &&
           signal_plain(stop->job_id, disk_reserve_is_used(stop->agent) ? SIGKILL : 0))
        clock_sleep(LOOK_SECONDS);
}

static void *run_plain_stop(void *argument)
{
    AUTO_FREE struct plain_stop *stop = argument;
    struct task_message *notice = task_message_prepare(&stop->task);
    end_plain(stop);
    struct identity user = {.uid = stop->files.user, .gid = (gid_t)stop->files.user};
    struct removal removal = restore_reserve(stop->agent, &stop->files, &user);
    struct error message;
    explain(&message, stop->agent, stop->written, &removal);
    log_line("job %lld: %s", (long long)stop->job_id, message.text);
    error_prefix(&message, "%s", stop->agent->node->name);
    task_message_send(notice, message.text);
    is_stopping_plain = false;
    return NULL;
}

void disk_stop_plain(struct agent *agent, const struct host_job *job, int64_t written)
{
    struct plain_stop *stop = is_stopping_plain ? NULL : malloc(sizeof *stop);
    if (!stop)
        return;
    *stop = (struct plain_stop){agent, job->id, written, .task = job->task};
    job_files_find(&stop->files, agent, NULL, job);
    stop->files.is_users_only_work = job_is_users_only_work(job);
    is_stopping_plain = true;
    if (thread_start(run_plain_stop, stop))
        return;
    is_stopping_plain = false;
    free(stop);
}

bool disk_is_stopping_plain(void)
{
    return is_stopping_plain;
}
