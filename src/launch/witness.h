/*
 * To end a job, Slurm sends SIGCONT and then SIGTERM. Whom they reach depends on the site: every
 * process under proctrack/linuxproc, but only the launcher under proctrack/cgroup, unless
 * SignalChildrenProcesses is set. The witness is an idle sibling of the script, and so gets what
 * the script gets. Slurm has sent every SIGCONT before its first SIGTERM, so asking it needs no
 * wait.
 */
#ifndef EROS_LAUNCH_WITNESS_H
#define EROS_LAUNCH_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

/* A SIGTERM that follows Slurm's SIGCONT within this time is the job's end. */
#define CONTINUED_SECONDS 2

/* Call with all signals blocked. Returns its id, or -1. */
pid_t witness_start(void);
/* Ends it, and sets the id to 0. True if Slurm has just sent it SIGCONT. */
bool witness_ask(pid_t *witness);
void witness_release(pid_t *witness);

#endif
