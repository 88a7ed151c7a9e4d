/*
 * Where a task should run. A copy to a card is quickest from the CPUs and memory that share its PCI
 * root, so `eros bind` narrows the task to those. It never leaves the sets that Slurm gave: if none
 * of them is near the card, the task keeps them all.
 */
#ifndef EROS_CLI_BIND_PLACEMENT_H
#define EROS_CLI_BIND_PLACEMENT_H

#include <stdbool.h>

#include "cli/bind/task.h"

struct placement {
    hwloc_cpuset_t cpus;
    hwloc_nodeset_t memory;
    int threads;
    bool near_gpu; /* if not, the task keeps its sets */
    const char *reason;
};

int placement_choose(const struct task *task, struct placement *placement, struct error *error);
/* Binds the calling process and sets its environment; both outlast an exec. */
int placement_apply(const struct task *task, const struct placement *placement,
                    struct error *error);
void placement_release(struct placement *placement);

#endif
