#include "erosd/attempts/supervise.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "erosd/attempts/file_task.h"
#include "erosd/attempts/move.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

#define UPLOAD_PATIENCE_SECONDS 600 /* for a last checkpoint, after StopTimeout */
#define SETTLE_SECONDS 10           /* slurmctld saves its state every five */
#define GIVE_UP_SECONDS (7L * 24 * 3600)
#define REQUEUES_AT_ONCE 64

/* Where an attempt stands with Slurm. */
enum standing {
    CURRENT,
    REQUEUED,
    ENDED,
};

struct supervision {
    struct controller *controller;
    struct attempt *attempt;
    const struct job *job; /* NULL once Slurm has forgotten it */
    enum standing standing;
};

/* A slurmctld that has lost its state gives the id to a stranger. */
static const struct job *job_of(const struct controller *controller, const struct attempt *attempt)
{
    const struct job *job = queue_find(&controller->queue, attempt->job_id);
    const char *log = job ? job->info->std_out : NULL;
    return job && (job->ours || (log && strstr(log, attempt->token))) ? job : NULL;
}

static enum standing standing_of(const struct attempt *attempt, const struct job *job)
{
    if (!job || job_has_ended(job->info))
        return ENDED;
    return !job_is(job->info, JOB_PENDING) && job->info->restart_cnt == attempt->restart_count
               ? CURRENT
               : REQUEUED;
}

/* How a node has failed the attempt that began in this boot of it, or NULL. */
static const char *loss_of(const struct controller *controller, const char *name,
                           const char *boot_id)
{
    const struct node *node = node_find(controller, name);
    if (!node || node_is(node, PRESENCE_OFF))
        return "went off";
    if (!text_equal(node->boot_id, boot_id))
        return "rebooted";
    return node_is(node, STATE_SILENT) ? "fell silent" : NULL;
}

/* Silence may be the network's, so it ends an attempt only if the job has somewhere else to go. */
static bool is_lost(const struct supervision *supervision, const char *name, const char *boot_id)
{
    const struct node *node = node_find(supervision->controller, name);
    if (node && node_is(node, STATE_SILENT) && text_equal(node->boot_id, boot_id))
        return has_other_nodes_for(supervision->controller, supervision->attempt, supervision->job);
    return loss_of(supervision->controller, name, boot_id) != NULL;
}

static void notice_lost_nodes(const struct supervision *supervision)
{
    struct attempt *attempt = supervision->attempt;
    for (int i = 0; i < attempt->member_count; i++) {
        const struct member *member = &attempt->members[i];
        const char *loss = loss_of(supervision->controller, member->name, member->boot_id);
        if (!loss || member->delivered ||
            (supervision->standing == CURRENT &&
             !is_lost(supervision, member->name, member->boot_id)))
            continue;
        char reason[REASON_SIZE];
        TEXT_PUT(reason, "%s %s", member->name, loss);
        attempt_interrupt(attempt, reason);
        attempt->node_lost |= attempt->phase == PHASE_STOPPING;
    }
}

static const char *outcome_in_slurm(const struct job *job)
{
    if (job && job_is(job->info, JOB_CANCELLED))
        return OUTCOME_CANCELLED;
    return job && (job_is(job->info, JOB_TIMEOUT) || job_is(job->info, JOB_DEADLINE))
               ? OUTCOME_TIMEOUT
               : OUTCOME_FAILED;
}

static void follow_slurm(const struct supervision *supervision)
{
    struct attempt *attempt = supervision->attempt;
    const struct job *job = supervision->job;
    if (supervision->standing != ENDED)
        notice_lost_nodes(supervision);
    if (supervision->standing == REQUEUED)
        attempt_interrupt(attempt, "Slurm requeued the job");
    /* While Slurm is still ending the script, it may yet write its outputs. */
    bool winding_up = job && job->info->job_state & JOB_COMPLETING;
    if (supervision->standing == ENDED && attempt->phase <= PHASE_COLLECTING &&
        !attempt->released && !attempt->busy &&
        (!winding_up || attempt->wait_status != NO_STATUS)) {
        TEXT_PUT(attempt->outcome, "%s", outcome_in_slurm(job));
        if (!text_equal(attempt->outcome, OUTCOME_FAILED))
            *attempt->reason = '\0'; /* the signal was Slurm's own */
        attempt->phase = PHASE_COLLECTING;
    }
    attempt->released |= supervision->standing != CURRENT && attempt->phase > PHASE_STOPPING;
}

static void finish_stopping(const struct supervision *supervision)
{
    struct attempt *attempt = supervision->attempt;
    const struct controller *controller = supervision->controller;
    bool overdue = time(NULL) - attempt->stopping_since >
                   controller->config.stop_timeout + UPLOAD_PATIENCE_SECONDS;
    for (int i = 0; i < attempt->member_count && !overdue; i++) {
        const struct member *member = &attempt->members[i];
        if (!member->stopped && !loss_of(controller, member->name, member->boot_id))
            return;
    }
    if (supervision->standing == ENDED || attempt->busy)
        return;
    bool tries_left = attempt->failed_launches < LAUNCH_TRIES;
    if (supervision->standing == REQUEUED || (supervision->job->info->requeue && tries_left)) {
        attempt_close(attempt, OUTCOME_INTERRUPTED);
        return;
    }
    if (tries_left)
        TEXT_APPEND(attempt->reason, "; the job may not be requeued");
    else
        TEXT_APPEND(attempt->reason, "; giving up after %d tries", LAUNCH_TRIES);
    TEXT_PUT(attempt->outcome, OUTCOME_FAILED);
    attempt->wait_status = W_EXITCODE(128 + SIGTERM, 0);
    attempt->phase = PHASE_COLLECTING;
}

/* Publishes when all have delivered or, if the job is over, all that can be reached. */
static void finish_collecting(const struct supervision *supervision)
{
    struct attempt *attempt = supervision->attempt;
    bool has_news = false;
    bool complete = true;
    for (int i = 0; i < attempt->member_count; i++) {
        struct member *member = &attempt->members[i];
        const struct node *node = node_find(supervision->controller, member->name);
        bool away = !node || node_is_absent(node);
        bool expired = !node || time(NULL) - node->since > GIVE_UP_SECONDS;
        member->delivered |= !member->staged || (away && expired);
        if (!member->delivered && !(away && (attempt->released || *attempt->reason)))
            return;
        has_news |= member->delivered && !member->published;
        complete &= member->delivered;
    }
    if (has_news || complete)
        attempt->phase = PHASE_PUBLISHING;
}

bool attempt_end_may_be_missed(const struct controller *controller, const struct attempt *attempt)
{
    const slurm_conf_t *settings = controller->cluster.settings;
    if (attempt->settled || attempt->wait_status == NO_STATUS ||
        !(text_equal(attempt->outcome, OUTCOME_COMPLETED) ||
          text_equal(attempt->outcome, OUTCOME_FAILED)))
        return false;
    return attempt->unrecorded || loss_of(controller, attempt->host, attempt->host_boot_id) ||
           controller->started >= attempt->ended || settings->boot_time >= attempt->ended;
}

static void settle(const struct supervision *supervision)
{
    struct attempt *attempt = supervision->attempt;
    if (supervision->standing != ENDED) {
        attempt->ended_in_slurm_at = 0;
        attempt->unrecorded = attempt_end_may_be_missed(supervision->controller, attempt);
    } else if (attempt->ended_in_slurm_at == 0) {
        attempt->ended_in_slurm_at = clock_seconds();
    } else if (clock_seconds() - attempt->ended_in_slurm_at > SETTLE_SECONDS) {
        attempt->settled = true;
    }
    attempt->retired = attempt->has_successor || (attempt->settled && !supervision->job);
}

/* True if the job must be requeued. */
static bool supervise(const struct supervision *supervision)
{
    struct attempt *attempt = supervision->attempt;
    follow_slurm(supervision);
    if (attempt->phase == PHASE_RUNNING && supervision->standing == CURRENT)
        consider_promotion(supervision->controller, attempt, supervision->job);
    if (attempt->phase == PHASE_STOPPING)
        finish_stopping(supervision);
    if (attempt->phase == PHASE_COLLECTING)
        finish_collecting(supervision);
    if (attempt->phase == PHASE_PUBLISHING && *attempt->undelivered && !attempt->busy &&
        attempt->ended && time(NULL) - attempt->ended > GIVE_UP_SECONDS)
        attempt_close(attempt, NULL);
    if (attempt->phase != PHASE_CLOSED)
        return false;
    attempt->released |= supervision->standing != CURRENT;
    settle(supervision);
    /* A finished job whose launcher is gone is requeued too, so that another can end it. */
    return supervision->standing == CURRENT && !attempt->retired &&
           (text_equal(attempt->outcome, OUTCOME_INTERRUPTED) ||
            is_lost(supervision, attempt->host, attempt->host_boot_id));
}

static bool has_changed(const struct attempt *attempt, const struct attempt *before)
{
    return attempt->unsaved || attempt->phase != before->phase ||
           attempt->node_lost != before->node_lost || attempt->released != before->released ||
           attempt->unrecorded != before->unrecorded || attempt->settled != before->settled ||
           attempt->retired != before->retired;
}

static int review(struct controller *controller, uint32_t *requeues, int *requeue_count,
                  struct error *error)
{
    int status = 0;
    HOLD(&controller->lock);
    for (struct attempt **link = &controller->attempts, *attempt; (attempt = *link);) {
        /* The queue says nothing of an attempt that began after it was loaded. */
        if (attempt->created_at < controller->queue.loaded_at) {
            struct attempt before = *attempt;
            const struct job *job = job_of(controller, attempt);
            struct supervision supervision = {controller, attempt, job, standing_of(attempt, job)};
            bool requeue = supervise(&supervision);
            if (has_changed(attempt, &before))
                status |= attempt_save(controller, attempt, error);
            if (requeue && !attempt->unsaved && *requeue_count < REQUEUES_AT_ONCE)
                requeues[(*requeue_count)++] = (uint32_t)attempt->job_id;
        }
        file_task_start(controller, attempt);
        if (attempt->retired && !attempt->unsaved && !attempt->busy) {
            *link = attempt->next;
            free(attempt);
        } else {
            link = &attempt->next;
        }
    }
    return status;
}

int supervise_attempts(struct controller *controller, struct error *error)
{
    uint32_t requeues[REQUEUES_AT_ONCE];
    int count = 0;
    int status = review(controller, requeues, &count, error);
    /* With JOB_RUNNING, Slurm will not revive a job that was cancelled meanwhile. */
    for (int i = 0; i < count; i++)
        if (slurm_requeue(requeues[i], JOB_RUNNING) != SLURM_SUCCESS)
            status = fail_slurm(error, "requeue a job");
    HOLD(&controller->lock);
    controller->has_work |= count > 0 && status == 0;
    return status;
}
