/*
 * Keeps later jobs from starving one of several nodes.
 *
 * Slurm's backfill holds nodes for a job only if it expects them to be free within bf_window, and
 * takes a job without a time limit to run for a year. Behind such jobs it holds nothing, and gives
 * each node that falls free to a later job. So erosd holds them, with a floating reservation: one
 * that always begins some hours from now, and so admits only jobs that end before then.
 *
 * No job runs in it, and it keeps the waiting job out too. It is deleted once what is left in that
 * job's way ends within bf_window, and from there Slurm keeps the order. Slurm purges one that is
 * not replaced in time, so none outlives erosd for long.
 */
#ifndef EROS_EROSD_PLANNING_KEEP_NODES_H
#define EROS_EROSD_PLANNING_KEEP_NODES_H

#include "erosd/state/controller.h"

int keep_nodes(struct controller *controller, struct error *error);

/* Our newest reservation, or NULL, and the id of the job that one is for. */
const reserve_info_t *kept_nodes(const struct cluster *cluster);
uint32_t kept_for(const reserve_info_t *reservation);

#endif
