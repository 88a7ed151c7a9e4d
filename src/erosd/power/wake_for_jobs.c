#include "erosd/power/wake_for_jobs.h"

#include <string.h>
#include <sys/param.h>

#include "erosd/power/wake.h"
#include "lib/base/text.h"
#include "lib/config/features.h"
#include "lib/job/constraint.h"
#include "lib/planner/demand.h"

/* Whether nothing but the want of nodes keeps it from starting. */
static bool is_due(const struct job *job)
{
    const slurm_job_info_t *info = job->info;
    time_t begin = job->variants && info->eligible_time == PARKED_UNTIL ? job->variants->begin
                                                                        : info->eligible_time;
    return job_is(info, JOB_PENDING) && !job_is_blocked(info) && !job->awaits_results &&
           begin <= time(NULL) && info->state_reason != WAIT_PART_DOWN &&
           info->state_reason != WAIT_PART_INACTIVE;
}

struct variants *plain_variants(const slurm_job_info_t *info)
{
    if (!info->features || !strstr(info->features, FEATURE_POWER_ON) ||
        !constraint_is_valid(info->features))
        return NULL;
    struct shape base = shape_unset();
    base.nodes = (int)MAX(info->num_nodes, 1);
    base.max_nodes = (int)MAX(info->max_nodes, 1U * base.nodes);
    base.tasks = (int)info->num_cpus;
    base.min_cpus_per_node = info->pn_min_cpus;
    *(info->pn_min_memory & MEM_PER_CPU ? &base.memory_per_cpu_mib : &base.memory_mib) =
        (int)MIN(info->pn_min_memory & ~MEM_PER_CPU, INT_MAX);
    jobdesc_split_gres(info->tres_per_node, &base, &base.gpus_per_node, NULL, 0);
    jobdesc_split_gres(info->tres_per_job, &base, &base.gpus_per_job, NULL, 0);
    TEXT_PUT(base.constraint, "%s", info->features);
    struct variants *variants = variants_create(1);
    if (variants) {
        variants->items[variants->count++].shape = shape_unset();
        variants_resolve(variants, &base);
    }
    return variants;
}

/* True if the job should wait for wakes. */
static bool wake_for_job(const struct job *job, const struct snapshot *snapshot,
                         enum prospect *prospects)
{
    AUTO_FREE struct variants *plain = job->ours ? NULL : plain_variants(job->info);
    const struct variants *variants = job->ours ? job->variants : plain;
    if (!variants)
        return false;
    AUTO(placement_release) struct placement placement = job_placement(job);
    struct plan now;
    plan_job(&now, variants, &placement, snapshot);
    bool holds_out = variants->wait ? placement.patience > 0 : job->awaits_wake;
    if (now.available != NO_VARIANT && !holds_out)
        return false;
    return plan_wakes(variants, &placement, snapshot, prospects) != now.available;
}

/* False if no node is waking or could be woken. */
static bool find_prospects(struct controller *controller, enum prospect *prospects)
{
    bool any = false;
    HOLD(&controller->lock);
    for (int i = 0; i < controller->snapshot.node_count; i++) {
        const struct node *node = node_find(controller, controller->snapshot.nodes[i].name);
        struct error obstacle;
        prospects[i] = node->wake.phase != WAKE_IDLE                         ? PROSPECT_WAKING
                       : wake_check(controller, node, false, &obstacle) == 0 ? PROSPECT_WAKEABLE
                                                                             : PROSPECT_NONE;
        any |= prospects[i] != PROSPECT_NONE;
    }
    return any;
}

int wake_for_jobs(struct controller *controller, struct error *error)
{
    (void)error;
    enum prospect prospects[NODES_MAX] = {0};
    bool any = find_prospects(controller, prospects);
    for (size_t i = 0; i < controller->queue.count; i++) {
        struct job *job = &controller->queue.jobs[i];
        bool awaits = any && is_due(job) && wake_for_job(job, &controller->snapshot, prospects);
        HOLD(&controller->lock);
        job->awaits_wake = awaits;
    }
    HOLD(&controller->lock);
    for (int i = 0; any && i < controller->snapshot.node_count; i++) {
        struct node *node = node_find(controller, controller->snapshot.nodes[i].name);
        struct error obstacle;
        if (prospects[i] == PROSPECT_WAKING && node->wake.phase == WAKE_IDLE &&
            wake_check(controller, node, false, &obstacle) == 0)
            wake_begin(controller, node);
    }
    return 0;
}
