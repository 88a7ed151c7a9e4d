/*
 * Puts the jobs behind the owner's programs where the CPUs are shared out by cgroup. A task's own
 * priority orders it only among the tasks of its cgroup, or without one of its session.
 *
 * Under cgroup version 1 the tasks join an idle group at the top of the cpu hierarchy.
 *
 * Under version 2 they must stay where Slurm tracks them: in its scope in system.slice, which the
 * kernel treats as the equal of the owner's user.slice. So the scope is made idle within its slice,
 * and while jobs run the slice is made idle too. That costs the slice's services nothing for as
 * long as the jobs get any CPU time, since the services can take all of it. Once the jobs get none,
 * the services would starve with them, and among them may be munged, a VPN or the X server. The
 * slice then has its weight back, and a quota holds the jobs down until a CPU is idle again.
 *
 * Being idle is not enough when the owner wants most CPUs. The kernel often queues a new process
 * behind another of the owner's, rather than on a CPU that an idle task has. That slows a compile
 * by a fifth. So under either version the quota applies then too, which leaves the CPUs empty.
 */
#ifndef EROS_AGENT_HOST_CPU_GROUPS_H
#define EROS_AGENT_HOST_CPU_GROUPS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"

#define CPU_GROUPS_LOOK_SECONDS 0.25

enum jobs_place {
    JOBS_EQUAL,
    JOBS_LAST,
    JOBS_OUT_OF_THE_WAY, /* since the owner wants most CPUs */
};

enum cpu_rank {
    RANK_UNKNOWN,
    RANK_EQUAL,  /* all is as the machine had it */
    RANK_QUIET,  /* jobs use no CPU, so only their own group is idle */
    RANK_IDLE,   /* and so is their slice */
    RANK_CAPPED, /* the slice is not, and they have a quota */
};

struct cpu_groups {
    const char *root;     /* /sys/fs/cgroup */
    char jobs[PATH_MAX];  /* "" while there is no such group */
    char slice[PATH_MAX]; /* "" under version 1 */
    char weight[16];      /* the slice's own, while it is idle */
    enum cpu_rank rank;
    double looked_at;
    double jobs_ran_at;
    double job_seconds; /* of CPU time, at the last look */
    double idle_seconds;
};

/* Makes the group of version 1. Gives its cgroup.procs, or "" if the machine has no such hierarchy.
 */
int cpu_groups_create(struct cpu_groups *groups, char procs[PATH_MAX], struct error *error);
/* Call every CPU_GROUPS_LOOK_SECONDS, and at once when `place` changes. */
int cpu_groups_tend(struct cpu_groups *groups, enum jobs_place place, struct error *error);

/* For how long the CPUs have been idle since boot, added up. */
double cpu_idle_seconds(void);

/* The figures are how many CPUs were idle and how many ran jobs since the last look. */
enum cpu_rank cpu_rank_next(enum cpu_rank rank, double idle_cpus, double job_cpus,
                            double seconds_since_jobs_ran);

#endif
