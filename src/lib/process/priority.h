/* What the agent and spank/eros share of a job's priority: see agent/owner/priority.h. */
#ifndef EROS_PROCESS_PRIORITY_H
#define EROS_PROCESS_PRIORITY_H

#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/error.h"

/*
 * In RunDir. The agent keeps it there if jobs come last on this node. It is empty, or names the
 * cgroup.procs of the group of version 1 that their tasks are to join.
 */
#define PRIORITY_FILE "idle-priority"

/* For CPU and disk, of one thread, or with 0 the caller's. Returns -1 with errno set. */
int priority_set(pid_t thread, bool is_idle);
/* The same for each thread of a process, as far as they still exist. */
void priority_set_process(pid_t process, bool is_idle);

/* Writes to one of the kernel's files, such as a cgroup's. */
int kernel_file_write(const char *path, const char *text, struct error *error);

#endif
