#include "agent/reaper.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "agent/host/jobs.h"
#include "agent/host/reset.h"
#include "agent/inboxes.h"
#include "agent/owner/pause_state.h"
#include "agent/owner/terms.h"
#include "agent/state/local_attempt.h"
#include "agent/warning.h"
#include "agent/work/live.h"
#include "agent/work/log.h"
#include "agent/work/looks.h"
#include "agent/work/saves.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/process/processes.h"
#include "lib/stage/blobs.h"

#define BUSY_SECONDS 0.05
#define IDLE_SECONDS 0.5
#define RESUME_SECONDS 1.0
#define OLD_FILE_SECONDS (7L * 24 * 3600)
/* The job cannot go on without the lost node, so its survivors get only a moment. */
#define GRACE_AFTER_LOSS_SECONDS 2
#define LAST_SEND_SECONDS 3         /* for the last changes of live files */
#define SHARE_FOR_WARNING (2.0 / 3) /* of the grace; SIGTERM gets the rest */

/* The state is stored before any signal, lest a restarted agent take the job's exit for a finish.
 */
static void apply_condition(struct local_attempt *attempt)
{
    struct agent *agent = attempt->agent;
    char reason[REASON_SIZE];
    enum condition condition;
    {
        HOLD(&agent->lock);
        condition = agent_condition(agent);
        if (condition >= CONDITION_TESTING || attempt->state.phase >= LOCAL_STOPPING)
            return;
        TEXT_PUT(reason, "%s", agent->conditions[condition]);
    }
    local_attempt_interrupt(attempt, reason, false);
}

static int grace_for(const struct agent *agent, const struct order *order)
{
    if (order->action == ACTION_KILL)
        return 0;
    return order->has_lost_member ? GRACE_AFTER_LOSS_SECONDS : agent->config.stop_timeout;
}

static void reset_lost_connections(struct local_attempt *attempt)
{
    if (attempt->has_reset_connections || !attempt->agent->config.reset_connections)
        return;
    attempt->has_reset_connections = true;
    AUTO_JSON json_object *details = local_attempt_details(attempt);
    reset_connections(attempt->job_id, json_child(details, "lost_addresses"));
}

enum remains {
    REMAINS_NONE,
    REMAINS_CARRIERS, /* only srun and the relays, which would wait for a lost node's tasks */
    REMAINS_WORK,
};

static enum remains remains_of(const struct processes *processes, const struct order *order)
{
    enum remains remains = REMAINS_NONE;
    for (size_t i = 0; i < processes->count; i++) {
        const struct process *process = &processes->items[i];
        bool is_needless = process_carries_output(process) && order->has_lost_member;
        if (process->in_attempt)
            remains = MAX(remains, is_needless ? REMAINS_CARRIERS : REMAINS_WORK);
    }
    return remains;
}

static void kill_processes(struct local_attempt *attempt, const struct processes *processes)
{
    {
        HOLD(&attempt->agent->lock);
        attempt->stop_news.was_killed = true;
    }
    for (size_t i = 0; i < processes->count; i++)
        if (processes->items[i].in_attempt)
            kill(processes->items[i].pid, SIGKILL);
}

/* A second SIGTERM would kill whatever saves the job's work. */
static bool is_due_sigterm(const struct local_attempt *attempt, const struct process *process)
{
    return process->in_attempt && !process_carries_output(process) &&
           !(attempt->warning.signal == SIGTERM && warning_was_for(attempt, process));
}

static void terminate_processes(struct local_attempt *attempt, const struct processes *processes)
{
    attempt->is_signalled = true;
    bool is_any_due = false;
    for (size_t i = 0; i < processes->count; i++)
        is_any_due |= is_due_sigterm(attempt, &processes->items[i]);
    if (!is_any_due)
        return;
    bool is_answered = attempt->warning.signal && !warning_is_pending(attempt, processes);
    saves_note_signal(attempt, &(struct signal_news){.may_follow_answer = is_answered});
    for (size_t i = 0; i < processes->count; i++)
        if (is_due_sigterm(attempt, &processes->items[i]))
            kill(processes->items[i].pid, SIGTERM);
}

/* A suspended job can neither save nor die. Slurm may suspend it again, as when jobs take turns. */
static void resume_processes(struct local_attempt *attempt, const struct processes *processes)
{
    if (clock_seconds() < attempt->resumed_at + RESUME_SECONDS)
        return;
    attempt->resumed_at = clock_seconds();
    AUTO(host_jobs_release) struct host_jobs jobs;
    host_jobs_list(&jobs);
    const struct host_job *job = host_jobs_find(&jobs, attempt->job_id);
    for (size_t i = 0; job && job->is_suspended && i < processes->count; i++) {
        const struct process *process = &processes->items[i];
        if (process->in_attempt && processes_find(&job->processes, process->pid)) {
            host_job_resume(job);
            return;
        }
    }
}

static enum remains signal_processes(struct local_attempt *attempt, const struct order *order,
                                     bool has_finished)
{
    AUTO(processes_release) struct processes processes;
    processes_list(&processes, attempt->user.uid, attempt->key);
    enum remains remains = remains_of(&processes, order);
    bool is_first_look = attempt->stopping_since == 0;
    if (is_first_look)
        attempt->stopping_since = clock_seconds();
    double waited = clock_seconds() - attempt->stopping_since;
    int grace = attempt->filling.has_no_grace ? 0 : grace_for(attempt->agent, order);
    attempt->is_signalled |= order->is_signalled;
    if (remains != REMAINS_NONE)
        resume_processes(attempt, &processes);
    if (remains != REMAINS_NONE && waited >= grace) {
        kill_processes(attempt, &processes);
    } else if (remains == REMAINS_WORK && !attempt->is_signalled) {
        /* Without one of its nodes a job can commit nothing more, so it has no use for a warning.
         */
        bool has_time = !has_finished && !order->has_lost_member;
        if (is_first_look && has_time)
            warning_send(attempt, &processes);
        if (!has_time || waited >= SHARE_FOR_WARNING * grace ||
            !warning_is_pending(attempt, &processes))
            terminate_processes(attempt, &processes);
    }
    return remains;
}

/* Tells the threads that follow the script, and says whether all have done their last work. */
static bool let_followers_finish(struct local_attempt *attempt)
{
    HOLD(&attempt->agent->lock);
    if (!attempt->stop_news.is_quiet) {
        attempt->stop_news.is_quiet = true;
        attempt->quiet_since = clock_seconds();
        pthread_cond_broadcast(&attempt->agent->changed);
    }
    attempt->is_past_last_send = clock_seconds() - attempt->quiet_since >= LAST_SEND_SECONDS;
    return attempt->stop_news.followers == 0;
}

static bool step_has_ended(const struct assignment *assignment)
{
    struct process step;
    return !process_read(&step, (pid_t)assignment->batch_step_pid) ||
           process_step_job(&step) != assignment->job_id;
}

/* True if it must be looked at again in a moment. */
static bool end_processes(struct local_attempt *attempt)
{
    struct agent *agent = attempt->agent;
    struct order order;
    struct assignment assignment;
    int64_t phase;
    bool has_finished;
    {
        HOLD(&agent->lock);
        order = attempt->state.order;
        assignment = attempt->state.assignment;
        phase = attempt->state.phase;
        has_finished = attempt->state.end == END_FINISHED;
        attempt->is_vacated |= phase == LOCAL_CLEARED && assignment.member_count == 0;
        if (phase < LOCAL_STOPPING || (phase != LOCAL_STOPPING && attempt->is_vacated))
            return false;
    }
    if (order.has_lost_member)
        reset_lost_connections(attempt);
    enum remains remains = signal_processes(attempt, &order, has_finished);
    struct error stored_later;
    if (remains == REMAINS_WORK)
        local_attempt_post_kind(attempt, LOCAL_EVENT_ASTIR);
    else if (phase == LOCAL_STOPPING && let_followers_finish(attempt))
        local_attempt_post(
            attempt,
            &(struct local_event){.kind = LOCAL_EVENT_QUIET, .log_bytes = log_size(attempt)},
            &stored_later);
    bool is_released = order.action >= ACTION_RELEASE;
    bool is_vacated = remains == REMAINS_NONE && is_released && step_has_ended(&assignment);
    HOLD(&agent->lock);
    attempt->is_vacated = is_vacated;
    return remains == REMAINS_WORK ||
           (is_released && !is_vacated && *agent->conditions[CONDITION_LEAVING]);
}

static bool tend_attempts(struct agent *agent)
{
    bool is_urgent = false;
    LOCAL_ATTEMPTS_FOREACH (attempt, agent) {
        saves_tend(attempt);
        live_tend(attempt);
        local_attempt_notice_exit(attempt);
        apply_condition(attempt);
        is_urgent |= end_processes(attempt);
        local_attempt_post_kind(attempt, LOCAL_EVENT_LOOK);
    }
    local_attempts_forget_done(agent);
    return is_urgent;
}

static void remove_old_files(const char *scratch_dir, const char *name)
{
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/%s", scratch_dir, name);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            time(NULL) - status.st_mtime > OLD_FILE_SECONDS)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
}

static bool has_unseen_stop(const struct agent *agent)
{
    for (const struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next)
        if (attempt->state.phase == LOCAL_STOPPING)
            return true;
    return false;
}

void *reaper_run(void *argument)
{
    struct agent *agent = argument;
    const char *scratch_dir = agent->config.scratch_dir;
    /* Logs stay in the inbox when a job ends before its script starts. */
    inboxes_visit(scratch_dir, remove_old_files);
    remove_old_files(scratch_dir, DAMAGED_FOLDER);
    for (;; clock_sleep(BUSY_SECONDS)) {
        inboxes_follow_accounts(scratch_dir);
        pause_follow_clock(agent);
        terms_follow_clock(agent);
        bool is_urgent = tend_attempts(agent);
        HOLD(&agent->lock);
        if (!is_urgent && !has_unseen_stop(agent))
            thread_wait_until(&agent->changed, &agent->lock, clock_seconds() + IDLE_SECONDS);
    }
    return NULL;
}
