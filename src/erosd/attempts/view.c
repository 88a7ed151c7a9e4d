#include "erosd/attempts/view.h"

#include <string.h>
#include <sys/param.h>

#include "erosd/attempts/array_tasks.h"
#include "erosd/attempts/move.h"
#include "erosd/attempts/unclaimed.h"
#include "lib/base/text.h"

bool node_can_serve(const struct node *node)
{
    return !node_is_absent(node) && !node_is(node, STATE_UNKNOWN) &&
           !node_is(node, PRESENCE_WRONG_VERSION);
}

static struct node_view look_at_node(const void *world, const char *name)
{
    const struct attempt_view *seen = world;
    const struct node *node = node_find(seen->controller, name);
    if (!node || node_is(node, PRESENCE_OFF))
        return (struct node_view){.presence = NODE_OFF, .boot_id = ""};
    enum presence presence = node_can_serve(node) ? NODE_PRESENT : NODE_UNSURE;
    if (node_is(node, STATE_SILENT))
        presence = NODE_SILENT;
    return (struct node_view){presence, node->boot_id, node->cut};
}

static bool others_can_run(const void *world)
{
    const struct attempt_view *seen = world;
    for (int i = 0; i < seen->attempt->member_count; i++) {
        const struct node *node = node_find(seen->controller, seen->attempt->members[i].name);
        if (node && node_is_awaited(node))
            return false;
    }
    return seen->job && has_other_nodes_for(seen->controller, seen->attempt, seen->job);
}

/* A slurmctld that has lost its state gives the id to a stranger. */
static const struct job *job_of(const struct controller *controller, const struct attempt *attempt)
{
    const struct job *job = queue_find(&controller->queue, attempt->job_id);
    if (!job || attempt->has_lost_its_id || array_task_differs(attempt, job->info))
        return NULL;
    const char *log = job->info->std_out;
    bool has_token = log && strstr(log, token_end(attempt->token));
    /* A user can change the log's path, but only while the job is theirs and has not ended. */
    return has_token || (job->ours && attempt->standing < STANDING_ENDED) ? job : NULL;
}

bool job_is_killed_by_mistake(const struct job *job, const struct attempt *attempt)
{
    bool is_interrupted = attempt->phase == PHASE_STOPPING || attempt->phase == PHASE_REQUEUED;
    return job && is_interrupted && attempt->failed_launches < LAUNCH_TRIES &&
           job_is(job->info, JOB_FAILED) && job->info->requeue &&
           job->info->restart_cnt == attempt->launcher.restart_count;
}

static enum standing standing_of(const struct controller *controller, const struct attempt *attempt,
                                 const struct job *job)
{
    if (!job)
        return STANDING_FORGOTTEN;
    bool is_own_run = job->info->restart_cnt == attempt->launcher.restart_count;
    if (job_is_killed_by_mistake(job, attempt) ||
        (!is_own_run && job_awaits_relaunch(controller, job)))
        return STANDING_REQUEUED;
    if (job_has_ended(job->info))
        return STANDING_ENDED;
    if (job_is(job->info, JOB_PENDING) || !is_own_run)
        return STANDING_REQUEUED;
    return STANDING_CURRENT;
}

static enum outcome outcome_in_slurm(const slurm_job_info_t *info)
{
    if (job_is(info, JOB_CANCELLED))
        return OUTCOME_CANCELLED;
    if (job_is(info, JOB_TIMEOUT) || job_is(info, JOB_DEADLINE))
        return OUTCOME_TIMEOUT;
    return OUTCOME_FAILED;
}

static void look_at_job(struct view *view, const struct job *job)
{
    const slurm_job_info_t *info = job->info;
    view->outcome = outcome_in_slurm(info);
    view->is_completing = info->job_state & JOB_COMPLETING;
    view->may_requeue = info->requeue;
    view->continues = job->variants ? job->variants->continues : 0;
    if (view->standing == STANDING_CURRENT && job_is(info, JOB_RUNNING) &&
        info->time_limit < NO_VAL) {
        view->start_time = info->start_time;
        view->end_time = info->end_time;
    }
}

const struct view *attempt_view(struct attempt_view *seen, const struct controller *controller,
                                const struct attempt *attempt)
{
    assert(thread_holds(&controller->lock));
    const slurm_conf_t *settings = controller->cluster.settings;
    *seen = (struct attempt_view){
        .view = {.now = time(NULL),
                 .restarted_at = MAX(controller->started, settings ? settings->boot_time : 0),
                 .slurm_started_at = settings ? settings->boot_time : 0,
                 .slurm_seen_at = controller->slurm_seen_at,
                 .stop_timeout = controller->config.stop_timeout,
                 .keep_for = controller->config.keep_for,
                 .standing = STANDING_UNKNOWN,
                 .outcome = OUTCOME_FAILED,
                 .node = look_at_node,
                 .others_can_run = others_can_run,
                 .world = seen},
        .controller = controller,
        .attempt = attempt,
        .job = job_of(controller, attempt)};
    if (attempt->slurm_acted_at < controller->queue.loaded_at)
        seen->view.standing = standing_of(controller, attempt, seen->job);
    seen->view.may_start_again =
        attempt->started <= seen->view.restarted_at && array_of_task_is_known(controller, attempt);
    if (seen->job)
        look_at_job(&seen->view, seen->job);
    return &seen->view;
}
