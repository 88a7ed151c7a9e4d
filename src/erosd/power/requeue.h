/*
 * Requeues jobs, and mends what Slurm gets wrong in that.
 *
 * Some releases (SLURM_HALF_DOES_REQUEUES) leave a requeue half done if the last node that has to
 * let go of the job goes DOWN instead. The job's next run then gets no GPU, and the node's GPUs are
 * never freed again. On the others there is nothing to delay or complete.
 * Only the reconciler calls these, without the lock.
 */
#ifndef EROS_EROSD_POWER_REQUEUE_H
#define EROS_EROSD_POWER_REQUEUE_H

#include "erosd/state/controller.h"

/*
 * A node refuses a launch that is stamped no later than its order to end the job's last run: "Job
 * credential revoked". Both stamps are slurmctld's, in whole seconds, and a requeued job gets its
 * new submit time after that order.
 */
#define RESTART_DELAY_SECONDS 1

/* Requeues a job that is under way, or revives one that the queue shows as ended. */
int requeue_job(const slurm_job_info_t *info, struct error *error);

/* Pending, but not yet rid of its last run. */
bool requeue_is_under_way(const slurm_job_info_t *info);

/* Call before this node goes DOWN, so that none of its jobs restarts too soon to be mended. */
int requeues_delay(const struct controller *controller, const node_info_t *node,
                   struct error *error);

/* Has job_submit/eros complete each requeue that Slurm has left half done. */
int requeues_complete(struct controller *controller, struct error *error);

#endif
