/*
 * Slurm's nodes, partitions, reservations and settings, as last loaded. A load takes calls to
 * slurmctld, so it fills a fresh struct without the lock, which is then adopted under it.
 */
#ifndef EROS_EROSD_STATE_CLUSTER_H
#define EROS_EROSD_STATE_CLUSTER_H

#include <errno.h>

#include "lib/base/error.h"
#include "src/lib/slurm/abi.h"

struct cluster {
    node_info_msg_t *nodes;
    partition_info_msg_t *partitions;
    reserve_info_msg_t *reservations;
    slurm_conf_t *settings;
};

/* Fills `fresh` with what has changed since `known`; the rest stays NULL. */
int cluster_load(struct cluster *fresh, const struct cluster *known, struct error *error);
/* Moves what `fresh` has into `known`. */
void cluster_adopt(struct cluster *known, struct cluster *fresh);
void cluster_release(struct cluster *cluster);

const node_info_t *cluster_find_node(const struct cluster *cluster, const char *name);
/* For the ranges of node indices that a job, a partition or a reservation has. */
bool cluster_ranges_have(const struct cluster *cluster, const int32_t *ranges,
                         const node_info_t *info);

bool is_down(const node_info_t *info);
bool is_drained(const node_info_t *info);
bool is_running_jobs(const node_info_t *info);

/* For a node's `gres` or `gres_used`. The first also adds the GPUs' types to a list. */
int read_gpus(const char *gres, char *types, size_t size);
int count_gpus(const char *gres);

/* How long Slurm keeps a requeued job from starting. */
int cluster_requeue_delay(const struct cluster *cluster);
/* How many seconds ahead its backfill plans. */
time_t cluster_backfill_window(const struct cluster *cluster);

/* For a libslurm call that has just failed. The error's code is Slurm's. */
#define fail_slurm(error, action)                                                                  \
    fail_code(error, errno, "cannot %s: %s", action, slurm_strerror(errno))

#endif
