/* Version 2 cgroups, named by their folders. */
#ifndef EROS_TRAFFIC_CGROUP_H
#define EROS_TRAFFIC_CGROUP_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/error.h"

/* Fails with ESRCH if the process has ended. */
int cgroup_of(char folder[PATH_MAX], pid_t pid, struct error *error);
/* A process that has ended is no error. */
int cgroup_enter(const char *folder, pid_t pid, struct error *error);

/*
 * Given a slurmstepd's cgroup, writes that of its job. True if it is Slurm's own; otherwise it is
 * one for us to make, just below, so that whatever bounds the step still does.
 */
bool cgroup_for_attempt(char folder[PATH_MAX], const char *of_step, const char *key);
/* Whether it is `parent`, or one of our making below it. */
bool cgroup_is_ours_or(const char *folder, const char *parent);
/* Removes those of our making below `parent` that are empty. */
void cgroup_sweep(const char *parent);

#endif
