#include "erosd/planning/policy.h"

#include "erosd/planning/limits.h"
#include "erosd/planning/reservations.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

#define REFUSAL_SECONDS 600
#define LIMITS_SECONDS 10 /* Slurm cannot be asked only for what has changed */

static struct limits limits;
static double limits_loaded_at;

bool is_refusal(int code)
{
    /* A site's plugin may give any code. These are the ones that speak of the job's shape. */
    static const int codes[] = {SLURM_ERROR,
                                ESLURM_ACCESS_DENIED,
                                ESLURM_ACCOUNTING_POLICY,
                                ESLURM_BAD_TASK_COUNT,
                                ESLURM_INVALID_ACCOUNT,
                                ESLURM_INVALID_CPU_COUNT,
                                ESLURM_INVALID_GRES,
                                ESLURM_INVALID_GRES_TYPE,
                                ESLURM_INVALID_NODE_COUNT,
                                ESLURM_INVALID_QOS,
                                ESLURM_INVALID_TASK_MEMORY,
                                ESLURM_INVALID_TIME_LIMIT,
                                ESLURM_INVALID_TIME_MIN_LIMIT,
                                ESLURM_MISSING_TIME_LIMIT,
                                ESLURM_REQUESTED_PART_CONFIG_UNAVAILABLE};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (code == codes[i])
            return true;
    return false;
}

/* For what limits.c cannot foresee: whole cores, default memory and billing. */
bool is_over_limit(const slurm_job_info_t *info)
{
    static const uint16_t reasons[] = {
        WAIT_QOS_MAX_CPU_PER_JOB,     WAIT_QOS_MAX_MEM_PER_JOB,
        WAIT_QOS_MAX_GRES_PER_JOB,    WAIT_QOS_MAX_BILLING_PER_JOB,
        WAIT_QOS_MAX_CPU_PER_NODE,    WAIT_QOS_MAX_MEM_PER_NODE,
        WAIT_QOS_MAX_GRES_PER_NODE,   WAIT_QOS_MAX_BILLING_PER_NODE,
        WAIT_ASSOC_MAX_CPU_PER_JOB,   WAIT_ASSOC_MAX_MEM_PER_JOB,
        WAIT_ASSOC_MAX_GRES_PER_JOB,  WAIT_ASSOC_MAX_BILLING_PER_JOB,
        WAIT_ASSOC_MAX_CPU_PER_NODE,  WAIT_ASSOC_MAX_MEM_PER_NODE,
        WAIT_ASSOC_MAX_GRES_PER_NODE, WAIT_ASSOC_MAX_BILLING_PER_NODE};
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (info->state_reason == reasons[i])
            return true;
    return false;
}

void note_refusal(struct controller *controller, struct job *job, int variant, const char *cause)
{
    HOLD(&controller->lock);
    if (variant == NO_VARIANT || *job->variants->items[variant].refusal)
        return;
    job->refused |= 1U << variant;
    job->refused_at = clock_seconds();
    TEXT_PUT(job->variants->items[variant].refusal, "Slurm refuses it: %s", cause);
}

static void judge_job(struct controller *controller, struct job *job)
{
    struct variants *variants = job->variants;
    char refusals[VARIANTS_MAX][REFUSAL_SIZE];
    if (clock_seconds() - job->refused_at > REFUSAL_SECONDS)
        job->refused = 0;
    for (int i = 0; i < variants->count; i++) {
        const struct variant *variant = &variants->items[i];
        struct allowance allowance =
            limits_judge(&limits, &controller->cluster, job->info, &variant->shape);
        job->most_minutes[i] = allowance.most_minutes;
        /* A limit that is known needs no memory of Slurm's refusal, and may be raised at once. */
        if (*allowance.refusal)
            job->refused &= ~(1U << i);
        bool stands = variant->is_forbidden || job->refused & 1U << i;
        memcpy(refusals[i], stands ? variant->refusal : allowance.refusal, REFUSAL_SIZE);
    }
    job->short_of_reserved = reservations_judge(refusals, controller, job);
    HOLD(&controller->lock);
    for (int i = 0; i < variants->count; i++)
        memcpy(variants->items[i].refusal, refusals[i], REFUSAL_SIZE);
    job->is_judged = true;
}

static bool is_to_be_judged(const struct job *job)
{
    return job->variants && !job_has_ended(job->info);
}

/* A new job may come of a new association, or follow a change of limits. */
static bool wants_limits(const struct controller *controller)
{
    bool are_old = clock_seconds() - limits_loaded_at > LIMITS_SECONDS;
    for (size_t i = 0; i < controller->queue.count; i++) {
        const struct job *job = &controller->queue.jobs[i];
        if (is_to_be_judged(job) && (are_old || !job->is_judged))
            return true;
    }
    return false;
}

int apply_policy(struct controller *controller, struct error *error)
{
    assert(controller_is_unlocked(controller));
    int status = 0;
    if (!slurm_enforces_limits(controller->cluster.settings)) {
        limits_release(&limits);
    } else if (wants_limits(controller)) {
        status = limits_renew(&limits, error);
        if (status == 0)
            limits_loaded_at = clock_seconds();
    }
    for (size_t i = 0; i < controller->queue.count; i++)
        if (is_to_be_judged(&controller->queue.jobs[i]))
            judge_job(controller, &controller->queue.jobs[i]);
    return status;
}
