/*
 * What running jobs, ours or not, take of each node. It is added up from the queue, which every
 * release of Slurm reports alike. A job counts as spread evenly over its nodes, which is close
 * enough to steer by.
 */
#ifndef EROS_EROSD_PLANNING_NODE_USE_H
#define EROS_EROSD_PLANNING_NODE_USE_H

#include "erosd/state/cluster.h"
#include "erosd/state/queue.h"

struct node_use {
    int cpus;
    int memory_mib;
};

/* One for each of cluster->nodes, for the caller to free. NULL without memory. */
struct node_use *node_uses_count(const struct cluster *cluster, const struct queue *queue);

#endif
