/*
 * The reconciler, the one thread that decides what Slurm should be told. It works in rounds: one a
 * second, and sooner when something calls controller_kick(). A round loads Slurm's nodes and jobs,
 * and then runs a fixed list of steps. Each step compares one thing with what it should be, and
 * mends the difference.
 *
 * No step relies on having seen an earlier round. So erosd may be killed at any time, and a call to
 * Slurm that fails is simply made again. The order of the steps matters: nodes that have gone are
 * taken out of service first, then jobs are re-planned, and only then are returning nodes let in.
 * Otherwise Slurm would start a job in a shape that no longer suits.
 */
#ifndef EROS_EROSD_RECONCILE_H
#define EROS_EROSD_RECONCILE_H

#include "erosd/state/controller.h"

/* Both take the struct controller. The first is a thread that never ends. */
void *reconcile_run(void *argument);
bool reconcile_is_running(void *context);

#endif
