/*
 * What the owner's programs have used between two looks at /proc.
 *
 * The machine's own totals would count the jobs, and the kernel's work for them. So this adds up
 * processes. One that comes and goes between two looks is not lost: its parent is credited with
 * its use as it waits for it.
 */
#ifndef EROS_AGENT_OWNER_OWNER_USE_H
#define EROS_AGENT_OWNER_OWNER_USE_H

#include "lib/process/processes.h"

struct owner_use {
    int64_t cpu_ticks;
    int64_t major_faults;
    int64_t grown_pages;
};

/* All processes in the order of their pids. Slurm's and ours, with all below them, are marked. */
void owner_use_look(struct processes *look);

/*
 * Not a job's, the kernel's or a system service's, such as an update, and not one that runs at the
 * lowest priority, as indexers do.
 */
bool owner_use_counts(const struct process *process);

/* `counts` is asked only about unmarked processes that have done something. */
struct owner_use owner_use_between(const struct processes *before, const struct processes *after,
                                   bool (*counts)(const struct process *process));

#endif
