#include "controller/promote.h"

#include "base/clock.h"
#include "base/text.h"

/* An idle node is promised to the job that was last stopped for it, until that job is back. */
static bool another_job_is_moving(const struct controller *controller)
{
    LIST_FOREACH (attempt, controller->attempts) {
        bool just_stopped = text_equal(attempt->outcome, OUTCOME_INTERRUPTED) &&
                            time(NULL) - attempt->ended < controller->config.stop_timeout;
        if (attempt->phase == PHASE_STOPPING || just_stopped)
            return true;
    }
    return false;
}

static bool is_on_offer(const struct controller *controller, const struct attempt *attempt,
                        const struct snapshot_node *planned)
{
    const node_info_t *info = cluster_find_node(&controller->cluster, planned->name);
    const struct node *node = node_find(controller, planned->name);
    if (!planned->usable || !info)
        return false;
    return attempt_member(attempt, node->name) ||
           ((info->node_state & NODE_STATE_BASE) == NODE_STATE_IDLE &&
            clock_seconds() - node->changed_at >=
                steadiness_wait(&node->steadiness, controller->config.promote_after));
}

void consider_promotion(struct controller *controller, struct attempt *attempt,
                        const struct job *job)
{
    if (!job->ladder || !job->ladder->promote || !job->info->requeue ||
        time(NULL) - attempt->started < controller->config.promote_after)
        return;
    int current = ladder_find(job->ladder, attempt->variant);
    if (current <= 0 || another_job_is_moving(controller))
        return;
    const struct snapshot *snapshot = &controller->snapshot;
    char nodes[NODES_MAX * NODE_NAME_MAX] = "";
    for (int i = 0; i < snapshot->node_count; i++)
        if (is_on_offer(controller, attempt, &snapshot->nodes[i]))
            TEXT_APPEND(nodes, "%s,", snapshot->nodes[i].name);
    struct plan plan;
    job_plan(&plan, job, snapshot, nodes);
    if (plan.chosen == NO_VARIANT || plan.chosen >= current)
        return;
    char reason[REASON_SIZE];
    TEXT_PUT(reason, "moving up to variant %s", job->ladder->variants[plan.chosen].name);
    attempt_interrupt(attempt, reason);
}
