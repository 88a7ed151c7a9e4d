/*
 * The limits of associations and QOSs, as slurmctld holds them. Slurm says that a job is over one
 * only once the job has that shape, and in the same words if other jobs merely fill it for now.
 */
#ifndef EROS_EROSD_PLANNING_LIMITS_H
#define EROS_EROSD_PLANNING_LIMITS_H

#include "erosd/state/cluster.h"
#include "lib/job/variants.h"

struct limits {
    assoc_mgr_info_msg_t *message;
    void **associations; /* of the message, by id */
    size_t association_count;
    void **qualities; /* its QOSs */
    size_t quality_count;
};

/* Leaves `limits` as they are if it fails. */
int limits_renew(struct limits *limits, struct error *error);
void limits_release(struct limits *limits);

struct allowance {
    char refusal[REFUSAL_SIZE]; /* the limit that the shape exceeds all alone, or "" */
    int most_minutes;           /* that it could be given */
};

/* A job of several partitions is allowed what any of them allows. */
struct allowance limits_judge(const struct limits *limits, const struct cluster *cluster,
                              const slurm_job_info_t *job, const struct shape *shape);

#endif
