#include "erosd/attempts/lost_steps.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"

#define LOOK_SECONDS 10

static bool have_same_srun(const job_step_info_t *one, const job_step_info_t *other)
{
    return one->srun_pid == other->srun_pid && text_equal(one->srun_host, other->srun_host);
}

/*
 * Slurm lists a job's steps together, as they were asked for. The order matters, since a request
 * that had to wait can stay listed after a later one has been granted.
 */
static bool waits_behind_itself(const job_step_info_t *first, const job_step_info_t *waiting)
{
    for (const job_step_info_t *step = waiting; step > first;) {
        step--;
        if (step->step_id.job_id != waiting->step_id.job_id)
            break;
        if (step->state == JOB_RUNNING && step->step_id.step_het_comp == NO_VAL &&
            have_same_srun(step, waiting))
            return true;
    }
    return false;
}

/* Returns whether any of our jobs runs. */
static bool clear_findings(struct controller *controller)
{
    bool any_runs = false;
    HOLD(&controller->lock);
    for (size_t i = 0; i < controller->queue.count; i++) {
        struct job *job = &controller->queue.jobs[i];
        job->has_lost_step = false;
        any_runs |= job->ours && job_is(job->info, JOB_RUNNING);
    }
    return any_runs;
}

static void note_findings(struct controller *controller, const job_step_info_response_msg_t *steps)
{
    for (uint32_t i = 0; i < steps->job_step_count; i++) {
        const job_step_info_t *step = &steps->job_steps[i];
        if (step->state != JOB_PENDING || !waits_behind_itself(steps->job_steps, step))
            continue;
        HOLD(&controller->lock);
        struct job *job = queue_find(&controller->queue, step->step_id.job_id);
        if (job)
            job->has_lost_step = true;
    }
}

int find_lost_steps(struct controller *controller, struct error *error)
{
    static double next_look; /* only the reconciler comes here */
    if (!clear_findings(controller) || clock_seconds() < next_look)
        return 0;
    next_look = clock_seconds() + LOOK_SECONDS;
    job_step_info_response_msg_t *steps;
    if (load_steps(&steps) != SLURM_SUCCESS)
        return fail_slurm(error, "load the jobs' steps from Slurm");
    note_findings(controller, steps);
    free_steps(steps);
    return 0;
}
