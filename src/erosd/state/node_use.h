/*
 * What running jobs, ours or not, take of each node. It is added up from the queue, which every
 * release of Slurm reports alike. A job counts as spread evenly over its nodes, which is close
 * enough to plan by.
 */
#ifndef EROS_EROSD_STATE_NODE_USE_H
#define EROS_EROSD_STATE_NODE_USE_H

#include "erosd/state/controller.h"

struct node_use {
    int cpus;
    int memory_mib; /* 0 where Slurm does not share memory out */
    int gpus;
    time_t until;
};

/* Which running jobs count. Zeroed, all do. */
struct use_filter {
    uint32_t except_job;
    time_t ending_after;
};

/* One for each of cluster->nodes, for the caller to free. NULL without memory. */
struct node_use *node_uses_count(const struct cluster *cluster, const struct queue *queue,
                                 struct use_filter filter);

/*
 * The snapshot's nodes with only the use that passes the filter, for the caller to free. `ends`, if
 * given, gets the time at which that ends on each.
 */
struct snapshot_node *nodes_with_use(const struct controller *controller, struct use_filter filter,
                                     int64_t *ends);

/* The GPUs that a job has or asks for on each node. Their type goes into `shape`. */
int job_gpus_per_node(const slurm_job_info_t *info, struct shape *shape);

#endif
