#include "erosd/planning/replan_rules.h"

#include <sys/param.h>

#include "erosd/power/requeue.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

#define POSTPONE_SECONDS 10

void replan_choose(struct plan *plan, const struct job *job, const struct snapshot *snapshot)
{
    job_plan(plan, job, snapshot, NULL);
    if (job->awaits_wake || job->awaits_results)
        plan->chosen = NO_VARIANT;
}

bool replan_must_reshape(const struct job *job, int variant, const char *constraint)
{
    return job->misshapen || !text_equal(job->variant, job->variants->items[variant].name) ||
           !text_equal(job->info->features, constraint);
}

static void set_default_memory(struct shape *shape, const struct snapshot_partition *partition)
{
    if (partition->default_memory_per_cpu)
        shape->memory_per_cpu_mib = partition->default_memory_mib;
    else
        shape->memory_mib = partition->default_memory_mib;
}

struct shape replan_shape(const struct job *job, int variant, const struct snapshot *snapshot)
{
    struct shape shape = job->variants->items[variant].shape;
    const struct snapshot_partition *partition = NULL;
    for (int i = 0; i < snapshot->partition_count && !partition; i++)
        if (partition_is_among(&snapshot->partitions[i], job->info->partition))
            partition = &snapshot->partitions[i];
    for (int i = 0; partition && i < job->variants->count; i++) {
        const struct shape *other = &job->variants->items[i].shape;
        if (shape.minutes == UNSET && other->minutes != UNSET)
            shape.minutes = partition->default_minutes;
        if (shape.memory_mib == UNSET && shape.memory_per_cpu_mib == UNSET &&
            other->memory_mib != UNSET)
            set_default_memory(&shape, partition);
    }
    /* As at a submission, a variant that names no time gets no more than its limits allow. */
    int most = job->most_minutes[variant];
    uint32_t minutes = shape.minutes == UNSET ? job->info->time_limit : (uint32_t)shape.minutes;
    if (most < MINUTES_UNLIMITED && minutes > (uint32_t)most)
        shape.minutes = most;
    /* An update gives every task a CPU, even with --overcommit. srun gets the count from us. */
    if (shape.overcommit == 1)
        shape.tasks = shape.nodes;
    shape.cpus_per_task = MAX(shape.cpus_per_task, 1);
    return shape;
}

/* Slurm adds an update's GPUs to those of other types that the job has, unless they are zeroed. */
static void withdraw_other_gpus(char gres[GRES_MAX], const struct job *job, const struct shape *to)
{
    struct shape from = shape_unset();
    int gpus = 0;
    jobdesc_split_gres(job->info->tres_per_node, &from, &gpus, NULL, 0);
    if (gpus > 0 && (to->gpus_per_node == 0 || !text_equal(from.gpu_type, to->gpu_type)))
        text_put(gres, GRES_MAX, SLURM_GPU_TRES "%s%s:0", *from.gpu_type ? ":" : "", from.gpu_type);
}

void replan_gres(char gres[GRES_MAX], const struct job *job, const struct shape *shape)
{
    *gres = '\0';
    withdraw_other_gpus(gres, job, shape);
    jobdesc_append_gres(gres, shape, job->variants->other_gres);
}

/* Slurm sets the submit time a moment after a start time is chosen, so maybe a second later. */
static bool starts_after(const slurm_job_info_t *info, time_t delay)
{
    time_t waited = info->eligible_time - info->submit_time;
    return waited == delay || waited == delay - 1;
}

/* Whether it has the start time that Slurm gives a requeued job, or our plugin a new one. */
static bool is_delayed(const struct controller *controller, const struct job *job, time_t now)
{
    const slurm_job_info_t *info = job->info;
    if (info->restart_cnt > 0)
        return starts_after(info, cluster_requeue_delay(&controller->cluster));
    return starts_after(info, STEERING_DELAY_SECONDS) &&
           info->eligible_time > MAX(now, job->variants->begin);
}

/* Slurm cancels a job that is parked past its deadline, so that one is put off bit by bit. */
static time_t keep_from_starting(const slurm_job_info_t *info, time_t now)
{
    if (info->deadline)
        return info->eligible_time < now + POSTPONE_SECONDS / 2 ? now + POSTPONE_SECONDS : 0;
    return info->eligible_time == PARKED_UNTIL ? 0 : PARKED_UNTIL;
}

time_t replan_begin_time(const struct controller *controller, const struct job *job,
                         const struct plan *plan, time_t now)
{
    const slurm_job_info_t *info = job->info;
    bool runnable = plan->chosen != NO_VARIANT;
    if (job->awaits_results || (!runnable && plan->meets_crowding && info->deadline))
        return keep_from_starting(info, now);
    bool parked = info->eligible_time == PARKED_UNTIL;
    bool delayed = is_delayed(controller, job, now);
    /*
     * A job that cannot run would keep those behind it off an idle node, and one that has never
     * been planned has no constraint yet. Slurm cancels a job parked past its deadline.
     */
    bool gated = info->features && *info->features;
    if (!runnable && (!gated || (snapshot_any_usable(&controller->snapshot) && !info->deadline)))
        return !parked && (delayed || info->eligible_time <= now) ? PARKED_UNTIL : 0;
    if (!parked && !delayed)
        return 0;
    time_t earliest = info->restart_cnt > 0 ? info->submit_time + RESTART_DELAY_SECONDS : 0;
    return MAX(MAX(now, earliest), job->variants->begin);
}
