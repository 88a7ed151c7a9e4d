/* What Slurm gave the calling process. */
#ifndef EROS_CLI_BIND_TASK_H
#define EROS_CLI_BIND_TASK_H

#include <hwloc.h>

#include "lib/base/error.h"

#define TASK_MAX_GPUS 64

struct task {
    int gpu_count;
    char gpus[TASK_MAX_GPUS][24]; /* PCI addresses, as in 0000:81:00.0 */
    hwloc_topology_t topology;
    hwloc_cpuset_t cpus;
    hwloc_nodeset_t memory;
    int cpu_share; /* CPUs allocated to the task, which `cpus` need not enforce; 0 outside Slurm */
};

/* The cards that CUDA_VISIBLE_DEVICES names. A placeholder is none, and so is a failure. */
int task_find_gpus(struct task *task, struct error *error);
/* Fills in the rest. Call it second: the PCI bus is scanned only for a task with GPUs. */
int task_read_limits(struct task *task, struct error *error);
void task_release(struct task *task);

#endif
