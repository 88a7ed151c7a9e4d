#include "erosd/planning/replan.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

#include "erosd/planning/policy.h"
#include "erosd/planning/replan_rules.h"
#include "erosd/planning/steer.h"
#include "erosd/power/requeue.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/job/mark.h"
#include "lib/slurm/exclusions.h"
#include "lib/stage/identity.h"

#define UPDATING_SECONDS 2.0 /* a long queue must not delay the notice of a lost node */
#define TIMED_OUT_SECONDS 1.0
/* An update mostly waits, for munged and slurmctld in turn, so a long queue has several at once. */
#define HELPERS_MAX 3
#define JOBS_A_HELPER 100
#define STEERINGS_A_ROUND 100

/*
 * One update, sent as the submitter: root's would lift the job's limits. It always sets GPUs and
 * CPUs, which makes Slurm refuse all of it, instead of shrinking, if the job has just started.
 */
static int reshape(const struct job *job, int variant, char *constraint, char *excluded,
                   const struct snapshot *snapshot, struct error *error)
{
    struct shape shape = replan_shape(job, variant, snapshot);
    char gres[GRES_MAX];
    replan_gres(gres, job, &shape);
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    jobdesc_write_counts(&update, &shape);
    update.tres_per_node = gres;
    update.features = constraint;
    update.exc_nodes = excluded;
    struct identity user = {.uid = job->info->user_id, .gid = job->info->group_id};
    ACT_AS(&user);
    return job_update(job->info, &update, error);
}

/* So that the next attempt is billed for what it gets. Failing that, the job still runs. */
static void renew_billing(struct job *job)
{
    const slurm_job_info_t *info = job->info;
    if (job->billed_restarts == info->restart_cnt || info->billable_tres >= (double)NO_VAL)
        return;
    char request[64];
    TEXT_PUT(request, FORGET_BILLING "%f", info->billable_tres);
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    update.extra = request;
    struct error ignored;
    if (job_update(info, &update, &ignored) == 0)
        job->billed_restarts = info->restart_cnt;
}

/* A pass over the queue, which its threads share. */
struct pass {
    struct controller *controller;
    const json_object *holders;
    atomic_int steerings; /* that it has begun for the sake of inputs */
    atomic_size_t next;
    atomic_bool cut_short;
    atomic_bool has_failed;
    struct error *error; /* the first failure */
};

/* A long queue is steered to its inputs a few jobs a round. Undoing that never waits. */
static bool must_wait_its_turn(struct pass *pass, const struct job *job, const char *exclusions)
{
    return !*job->work_holders && !exclusions_have_steering(job->info->exc_nodes) &&
           exclusions_have_steering(exclusions) && !variants_needs_links(job->variants) &&
           pass->steerings++ >= STEERINGS_A_ROUND;
}

/* The round's time runs from its first update, so that each round gets further. */
static void start_updating(double *deadline)
{
    *deadline = MIN(*deadline, clock_seconds() + UPDATING_SECONDS);
}

/* Gives the job the plan's shape and exclusions. A failed reshaping leaves it misshapen. */
static int apply_plan(struct pass *pass, struct job *job, const struct plan *plan, double *deadline,
                      struct error *error)
{
    const struct snapshot *snapshot = &pass->controller->snapshot;
    AUTO_FREE char *exclusions = steer_exclusions(job, plan, pass->holders, snapshot);
    if (!exclusions)
        return fail_memory(error);
    bool excludes_anew = !text_equal(job->info->exc_nodes, exclusions) &&
                         (plan->meets_crowding || !must_wait_its_turn(pass, job, exclusions));
    if (excludes_anew) {
        start_updating(deadline);
        if (!steer_is_up_to_date(job))
            return fail_code(error, ESLURM_JOB_NOT_PENDING, "the job has changed meanwhile");
    }
    if (plan->chosen != NO_VARIANT) {
        const struct variant *chosen = &job->variants->items[plan->chosen];
        char constraint[PLAN_CONSTRAINT_MAX];
        jobdesc_constraint(constraint, &chosen->shape, snapshot);
        if (replan_must_reshape(job, plan->chosen, constraint)) {
            job->misshapen = reshape(job, plan->chosen, constraint,
                                     excludes_anew ? exclusions : NULL, snapshot, error) < 0;
            return job->misshapen ? -1 : 0;
        }
    }
    return excludes_anew ? steer_job(job, exclusions, error) : 0;
}

/* The job's start time comes last, so that Slurm cannot start it before the rest is in place. */
static int replan_job(struct pass *pass, struct job *job, double *deadline, struct error *error)
{
    struct controller *controller = pass->controller;
    renew_billing(job);
    if (is_over_limit(job->info))
        note_refusal(controller, job, variants_find(job->variants, job->variant),
                     job_reason_name(job->info));
    struct plan plan;
    for (;;) {
        replan_choose(&plan, job, &controller->snapshot);
        bool was_misshapen = job->misshapen;
        if (apply_plan(pass, job, &plan, deadline, error) == 0)
            break;
        if (plan.chosen == NO_VARIANT || !job->misshapen || !is_refusal(error->code))
            return -1;
        /* Only a plugin gives this code, and it does so before anything has changed. */
        if (error->code == SLURM_ERROR)
            job->misshapen = was_misshapen;
        log_line("passing over variant %s: %s", job->variants->items[plan.chosen].name,
                 error->text);
        note_refusal(controller, job, plan.chosen,
                     error->code == SLURM_ERROR
                         ? "a plugin of the site's will not let the job change"
                         : slurm_strerror(error->code));
    }
    const char *variant = plan.chosen == NO_VARIANT ? "" : job->variants->items[plan.chosen].name;
    time_t begin = replan_begin_time(controller, job, &plan, time(NULL));
    if (!begin && text_equal(job->variant, variant))
        return 0;
    start_updating(deadline);
    return job_set_mark(job->info, variant, begin, error);
}

static void *replan_some(void *argument)
{
    struct pass *pass = argument;
    const struct queue *queue = &pass->controller->queue;
    double deadline = INFINITY;
    for (size_t i; (i = pass->next++) < queue->count;) {
        if (clock_seconds() > deadline) {
            pass->cut_short = true;
            break;
        }
        struct job *job = &queue->jobs[i];
        if (!job->variants || !job_is(job->info, JOB_PENDING) || requeue_is_under_way(job->info))
            continue;
        struct error cause;
        double began_at = clock_seconds();
        if (replan_job(pass, job, &deadline, &cause) == 0 || job_has_moved_on(&cause))
            continue;
        if (!atomic_exchange(&pass->has_failed, true))
            *pass->error = cause;
        /*
         * With slurmctld away, every further job would cost another time-out. The code does not
         * tell that from a refusal, since a site's plugin may refuse with any.
         */
        if (clock_seconds() - began_at > TIMED_OUT_SECONDS)
            break;
    }
    return NULL;
}

int replan_jobs(struct controller *controller, struct error *error)
{
    assert(controller_is_unlocked(controller));
    AUTO_JSON json_object *holders =
        controller->queue.count ? holders_load(controller->config.state_dir) : NULL;
    struct pass pass = {.controller = controller, .holders = holders, .error = error};
    pthread_t helpers[HELPERS_MAX];
    size_t wanted = MIN(controller->queue.count / JOBS_A_HELPER, HELPERS_MAX);
    size_t count = 0;
    while (count < wanted && pthread_create(&helpers[count], NULL, replan_some, &pass) == 0)
        count++;
    replan_some(&pass);
    while (count > 0)
        pthread_join(helpers[--count], NULL);
    HOLD(&controller->lock);
    controller->half_planned = pass.cut_short;
    if (pass.cut_short)
        controller_kick(controller);
    return pass.has_failed ? -1 : 0;
}
