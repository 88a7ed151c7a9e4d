#include "erosd/attempts/unclaimed.h"

#include <sys/wait.h>

#include "erosd/attempts/move.h"
#include "erosd/attempts/view.h"
#include "erosd/power/launch_faults.h"
#include "erosd/power/requeue.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define DOUBLINGS_MAX 5

/* From 1. A slurmctld that has crashed may go back to an earlier one. */
static int64_t run_of(const struct job *job)
{
    return job->info->restart_cnt + 1;
}

/* In a row, before the current one. */
static int64_t unclaimed_runs(const struct job *job)
{
    return MAX(run_of(job) - 1 - job->claim.run, 0);
}

void claim_for_attempt(struct controller *controller, const struct attempt *attempt)
{
    struct attempt_view seen;
    const struct view *view = attempt_view(&seen, controller, attempt);
    if (!seen.job)
        return;
    struct claim *claim = &queue_find(&controller->queue, attempt->job_id)->claim;
    claim->run = attempt->launcher.restart_count + 1;
    claim->is_killed_by_mistake =
        view->standing == STANDING_REQUEUED && job_is_killed_by_mistake(seen.job, attempt);
}

bool claim_without_attempt(struct controller *controller, const slurm_job_info_t *info)
{
    assert(thread_holds(&controller->lock));
    struct job *job = queue_find(&controller->queue, info->job_id);
    if (!job || !text_equal(job->info->std_out, info->std_out))
        return false;
    job->claim.run = info->restart_cnt + 1;
    return true;
}

void claim_is_sought(struct controller *controller, const json_object *request, uid_t sender)
{
    assert(thread_holds(&controller->lock));
    struct job *job = queue_find(&controller->queue, json_integer(request, "job_id"));
    if (!job || job->info->user_id != sender)
        return;
    job->claim.sought_run = json_integer(request, "restart_count") + 1;
    if (job->claim.sought_run == run_of(job) &&
        text_equal(job->info->batch_host, json_text(request, "node")))
        job->claim.awaited_since = 0;
}

void claim_is_lost(struct controller *controller, struct job *job)
{
    assert(thread_holds(&controller->lock));
    if (job->claim.lost_run == run_of(job))
        return;
    log_line("job %u: its attempt is lost, so it is requeued", job->info->job_id);
    job->claim.lost_run = run_of(job);
    controller_kick(controller);
}

/* It doubles, so that a site whose launches are slow gets its jobs started in the end. */
static int patience_for(const struct controller *controller, const struct job *job)
{
    const slurm_conf_t *settings = controller->cluster.settings;
    return (2 * settings->batch_start_timeout + settings->msg_timeout)
           << MIN(unclaimed_runs(job), DOUBLINGS_MAX);
}

/* A prolog may take any time, and a launcher on a node that is out of touch cannot be heard. */
static bool claim_is_due(const struct controller *controller, const struct job *job,
                         const struct node *host)
{
    const slurm_job_info_t *info = job->info;
    return job_is(info, JOB_RUNNING) && job->claim.run != run_of(job) &&
           !(info->job_state & JOB_CONFIGURING) && info->state_reason != WAIT_PROLOG && host &&
           host->heard && node_can_serve(host) && node_is_in_touch(controller, host);
}

static enum remedy remedy_for_stranded(const struct controller *controller, struct job *job,
                                       const struct node *host)
{
    struct claim *claim = &job->claim;
    if (claim->awaited_since == 0)
        claim->awaited_since = clock_seconds();
    if (clock_seconds() - claim->awaited_since < patience_for(controller, job))
        return REMEDY_NONE;
    /* An end is for good, so it takes the node's word that nothing runs there. */
    if (!job->info->requeue && host->has_steps)
        return REMEDY_NONE;
    if (claim->judged_run != run_of(job))
        log_line("job %u: Slurm shows it running on %s, but no launcher claims it",
                 job->info->job_id, host->name);
    claim->judged_run = run_of(job);
    claim->has_tries_left = true;
    return job->info->requeue ? REMEDY_REQUEUE : REMEDY_END;
}

/* If slurmstepd cannot load a plugin, Slurm drains the node but takes the job for completed. */
static bool has_ended_badly(const slurm_job_info_t *info, const struct node *host)
{
    return job_is(info, JOB_FAILED) ||
           (job_is(info, JOB_COMPLETE) && host->launch_faults.drained_at >= info->start_time);
}

/* An earlier run's claim could have been lost with the database, and its script must not repeat. */
static bool has_failed_to_launch(const struct controller *controller, const struct job *job)
{
    const slurm_job_info_t *info = job->info;
    const struct node *host = info->batch_host ? node_find(controller, info->batch_host) : NULL;
    return host && has_ended_badly(info, host) && job->claim.run < run_of(job) &&
           job->claim.lost_run != run_of(job) && info->start_time > controller->started;
}

bool job_awaits_relaunch(const struct controller *controller, const struct job *job)
{
    return has_failed_to_launch(controller, job) && job->info->requeue &&
           (job->claim.judged_run != run_of(job) || job->claim.has_tries_left);
}

static enum remedy remedy_for_failed_launch(const struct controller *controller, struct job *job,
                                            struct node *host)
{
    struct claim *claim = &job->claim;
    if (claim->judged_run != run_of(job)) {
        int status = (int)job->info->exit_code;
        char cause[REASON_SIZE];
        TEXT_PUT(cause, "job %u ended with %d:%d before its launcher was heard", job->info->job_id,
                 WIFEXITED(status) ? WEXITSTATUS(status) : 0, WTERMSIG(status));
        log_line("%s: %s; see slurmd's log there", host->name, cause);
        bool can_avoid = has_sound_nodes_for(controller, job, host);
        claim->judged_run = run_of(job);
        claim->has_tries_left =
            unclaimed_runs(job) + 1 < LAUNCH_TRIES || (can_avoid && node_is_suspect(host));
        launch_failed_on(host, cause, can_avoid);
    }
    return job_awaits_relaunch(controller, job) ? REMEDY_REVIVE : REMEDY_NONE;
}

/*
 * A requeue wipes the job's nodes and renews its submit time. In that second Slurm notes them as
 * last busy, unless they run other jobs. NULL if that leaves a doubt.
 */
static struct node *host_before_requeue(const struct controller *controller,
                                        const slurm_job_info_t *info)
{
    if (info->batch_host)
        return node_find(controller, info->batch_host);
    struct {
        const char *first;
        uint32_t count;
    } freed = {0}, busy = {0};
    const node_info_msg_t *nodes = controller->cluster.nodes;
    for (uint32_t i = 0; i < nodes->record_count; i++) {
        const node_info_t *node = &nodes->node_array[i];
        if (node->name && llabs(node->last_busy - info->submit_time) <= 1 && freed.count++ == 0)
            freed.first = node->name;
        if (node->name && is_running_jobs(node) && busy.count++ == 0)
            busy.first = node->name;
    }
    if (freed.first)
        return freed.count == info->num_nodes ? node_find(controller, freed.first) : NULL;
    return busy.first && busy.count == info->num_nodes ? node_find(controller, busy.first) : NULL;
}

/* A slurmd whose slurmstepd dies may requeue the job within a round, and leave its node in. */
static void count_requeued_launch(const struct controller *controller, struct job *job)
{
    const slurm_job_info_t *info = job->info;
    struct claim *claim = &job->claim;
    bool has_failed_anew = count_failed_launches(info) > claim->failures_seen;
    claim->failures_seen = count_failed_launches(info);
    if (!has_failed_anew || !job_is(info, JOB_PENDING) || unclaimed_runs(job) == 0 ||
        claim->sought_run == info->restart_cnt || claim->judged_run == info->restart_cnt ||
        info->submit_time < controller->started)
        return;
    struct node *host = host_before_requeue(controller, info);
    /* A drain by slurmd is counted already, and a node that has gone off is not to blame. */
    if (!host || !node_can_serve(host) || host->launch_faults.drained_at >= time(NULL) - 2)
        return;
    char cause[REASON_SIZE];
    TEXT_PUT(cause, "job %u was requeued before its launcher was heard", info->job_id);
    log_line("%s: %s; see slurmd's log there", host->name, cause);
    launch_failed_on(host, cause, has_sound_nodes_for(controller, job, host));
}

/*
 * Slurm holds a job after five requeues of its own, however far apart, and counts a node's hard
 * reset as one. The hold stays if the job has really not been launched so many times in a row.
 */
static bool is_held_by_mistake(const struct job *job)
{
    const slurm_job_info_t *info = job->info;
    return job_is(info, JOB_PENDING) && !requeue_is_under_way(info) && info->priority == 0 &&
           info->state_reason == WAIT_MAX_REQUEUE && unclaimed_runs(job) < LAUNCH_TRIES;
}

enum remedy remedy_for(struct controller *controller, struct job *job)
{
    assert(thread_holds(&controller->lock));
    const slurm_job_info_t *info = job->info;
    if (!job->ours)
        return REMEDY_NONE;
    count_requeued_launch(controller, job);
    struct node *host = info->batch_host ? node_find(controller, info->batch_host) : NULL;
    if (job_is(info, JOB_RUNNING) && job->claim.lost_run == run_of(job))
        return REMEDY_REQUEUE;
    if (claim_is_due(controller, job, host))
        return remedy_for_stranded(controller, job, host);
    job->claim.awaited_since = 0;
    if (job_is(info, JOB_FAILED) && job->claim.is_killed_by_mistake)
        return REMEDY_REVIVE;
    if (host && has_failed_to_launch(controller, job))
        return remedy_for_failed_launch(controller, job, host);
    return is_held_by_mistake(job) ? REMEDY_RELEASE : REMEDY_NONE;
}
