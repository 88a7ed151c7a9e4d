#include "erosd/attempts/move.h"

#include <string.h>

#include "erosd/power/launch_faults.h"
#include "erosd/state/node_use.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/planner/crowding.h"

/* Longer than an agent takes to call again once its network is back. */
#define IN_TOUCH_SECONDS 5

struct move {
    const struct controller *controller;
    const struct attempt *attempt;
    const struct job *job;
    const struct node *shunned;
    bool needs_room; /* beside the other jobs on its nodes */
};

typedef bool offer_t(const struct move *move, const struct node *node, const node_info_t *info);

static int best_variant_on(const struct move *move, offer_t *is_on_offer)
{
    const struct controller *controller = move->controller;
    const struct snapshot *snapshot = &controller->snapshot;
    char nodes[NODE_LIST_SIZE] = "";
    for (int i = 0; i < snapshot->node_count; i++) {
        const struct node *node = node_find(controller, snapshot->nodes[i].name);
        const node_info_t *info = node_in_slurm(controller, node);
        if (snapshot->nodes[i].usable && info && is_on_offer(move, node, info))
            TEXT_APPEND(nodes, "%s,", node->name);
    }
    AUTO(placement_release) struct placement placement = job_placement(move->job);
    placement.only_nodes = nodes;
    struct snapshot without_job = *snapshot;
    struct use_filter others = {.except_job = move->job->info->job_id};
    AUTO_FREE struct snapshot_node *used =
        move->needs_room ? nodes_with_use(controller, others, NULL) : NULL;
    if (used) {
        without_job.nodes = used;
        placement.counts_jobs = true;
    }
    struct plan plan;
    plan_job(&plan, move->job->variants, &placement, &without_job);
    return plan.chosen;
}

static bool has_room(const node_info_t *info, const slurm_job_info_t *job)
{
    bool wants_gpu = job->tres_per_node && strstr(job->tres_per_node, SLURM_GPU_TRES);
    return (info->node_state & NODE_STATE_BASE) != NODE_STATE_ALLOCATED &&
           (!wants_gpu || count_gpus(info->gres_used) < count_gpus(info->gres));
}

static bool is_held_by_job(const struct move *move, const struct node *node)
{
    return move->attempt->standing == STANDING_CURRENT && attempt_member(move->attempt, node->name);
}

/*
 * Nodes behind one router fall silent and return a moment apart; neither stands in for the other.
 */
static bool can_take_over(const struct move *move, const struct node *node, const node_info_t *info)
{
    double now = clock_seconds();
    return node_is_in_touch(move->controller, node) &&
           now - node->in_touch_since >= IN_TOUCH_SECONDS &&
           (is_held_by_job(move, node) || has_room(info, move->job->info));
}

bool has_other_nodes_for(const struct controller *controller, const struct attempt *attempt,
                         const struct job *job)
{
    return job->variants && job->info->requeue &&
           best_variant_on(&(struct move){controller, attempt, job, NULL, false}, can_take_over) !=
               NO_VARIANT;
}

static bool is_sound(const struct move *move, const struct node *node, const node_info_t *info)
{
    (void)info;
    return node != move->shunned && !node_is_suspect(node);
}

bool has_sound_nodes_for(const struct controller *controller, const struct job *job,
                         const struct node *shunned)
{
    return job->variants && best_variant_on(&(struct move){controller, NULL, job, shunned, false},
                                            is_sound) != NO_VARIANT;
}

/* An idle node is promised to the job that was last stopped for it, until that job is back. */
static bool another_job_is_moving(const struct controller *controller)
{
    LIST_FOREACH (attempt, controller->attempts) {
        bool just_stopped = attempt->phase == PHASE_REQUEUED &&
                            time(NULL) - attempt->ended < controller->config.stop_timeout;
        if (attempt->phase == PHASE_STOPPING || just_stopped)
            return true;
    }
    return false;
}

static bool is_settled(const struct move *move, const struct node *node, const node_info_t *info)
{
    double wait = steadiness_wait(&node->steadiness, move->controller->config.promote_after);
    return attempt_member(move->attempt, node->name) ||
           ((info->node_state & NODE_STATE_BASE) == NODE_STATE_IDLE &&
            !(info->node_state & NODE_STATE_RES) && clock_seconds() - node->changed_at >= wait);
}

bool can_move_up(const struct controller *controller, const struct attempt *attempt,
                 const struct job *job, char reason[REASON_SIZE])
{
    if (!job->variants || !job->variants->promote || !job->info->requeue ||
        time(NULL) - attempt->started < controller->config.promote_after)
        return false;
    int current = variants_find(job->variants, attempt->variant);
    if (current <= 0 || another_job_is_moving(controller))
        return false;
    /* Without room it would start again in the variant that it has. */
    int best = best_variant_on(&(struct move){controller, attempt, job, NULL, true}, is_settled);
    if (best == NO_VARIANT || best >= current)
        return false;
    text_put(reason, REASON_SIZE, "moving up to variant %s", job->variants->items[best].name);
    return true;
}

bool has_crowded_card(const struct controller *controller, const struct attempt *attempt,
                      const struct job *job, char reason[REASON_SIZE])
{
    int variant = job->variants ? variants_find(job->variants, attempt->variant) : -1;
    if (variant < 0 || !job->info->requeue)
        return false;
    const struct shape *shape = &job->variants->items[variant].shape;
    for (int i = 0; i < attempt->member_count; i++) {
        const struct node *node = node_find(controller, attempt->members[i].name);
        if (node && card_is_crowded(shape, (int)node->gpu_memory_mib, node->gpu_taken_mib)) {
            text_put(reason, REASON_SIZE, "%s: " CROWDED_REASON, node->name);
            return true;
        }
    }
    return false;
}
