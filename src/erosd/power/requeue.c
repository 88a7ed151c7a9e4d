#include "erosd/power/requeue.h"

#include "lib/job/mark.h"

int requeue_job(const slurm_job_info_t *info, struct error *error)
{
    /* `scontrol suspend` holds a job too, and only resuming it undoes that. */
    bool stays_held = job_is(info, JOB_SUSPENDED) &&
                      slurm_resume(job_leader(info)) != SLURM_SUCCESS &&
                      errno != ESLURM_JOB_NOT_SUSPENDED && info->priority == 0;
    /* With JOB_RUNNING, Slurm will not revive a job that was cancelled meanwhile. */
    if (slurm_requeue(job_leader(info), job_has_ended(info) ? 0 : JOB_RUNNING) != SLURM_SUCCESS)
        return fail_slurm(error, "requeue a job");
    return stays_held ? job_release(info, error) : 0;
}

static bool is_half_done(const slurm_job_info_t *info)
{
    return SLURM_HALF_DOES_REQUEUES && job_is(info, JOB_PENDING) &&
           !(info->job_state & JOB_COMPLETING) && info->restart_cnt > 0 && info->batch_host;
}

bool requeue_is_under_way(const slurm_job_info_t *info)
{
    return job_is(info, JOB_PENDING) && (info->job_state & JOB_COMPLETING || is_half_done(info));
}

static int update_if_pending(const slurm_job_info_t *info, job_desc_msg_t *update,
                             struct error *error)
{
    struct error cause;
    if (job_update(info, update, &cause) == 0 || job_has_moved_on(&cause))
        return 0;
    *error = cause;
    return -1;
}

/* A job that the queue shows as running may have been requeued since. */
int requeues_delay(const struct controller *controller, const node_info_t *node,
                   struct error *error)
{
    assert(controller_is_unlocked(controller));
    if (!SLURM_HALF_DOES_REQUEUES)
        return 0;
    const struct cluster *cluster = &controller->cluster;
    for (size_t i = 0; i < controller->queue.count; i++) {
        const struct job *job = &controller->queue.jobs[i];
        if (job_has_ended(job->info) || job->info->eligible_time > time(NULL) ||
            !cluster_ranges_have(cluster, job->info->node_inx, node))
            continue;
        job_desc_msg_t update;
        slurm_init_job_desc_msg(&update);
        /* Re-planning unparks ours; any other gets the delay that Slurm gives a requeued job. */
        update.begin_time = job->variants && !job->info->deadline
                                ? PARKED_UNTIL
                                : time(NULL) + cluster_requeue_delay(cluster);
        if (update_if_pending(job->info, &update, error) < 0)
            return -1;
    }
    return 0;
}

int requeues_complete(struct controller *controller, struct error *error)
{
    assert(controller_is_unlocked(controller));
    for (size_t i = 0; i < controller->queue.count; i++) {
        const slurm_job_info_t *info = controller->queue.jobs[i].info;
        if (!is_half_done(info))
            continue;
        job_desc_msg_t update;
        slurm_init_job_desc_msg(&update);
        update.extra = COMPLETE_REQUEUE;
        if (update_if_pending(info, &update, error) < 0)
            return -1;
    }
    return 0;
}
