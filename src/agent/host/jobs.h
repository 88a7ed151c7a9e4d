/*
 * Every Slurm job on this machine, with or without #EROS lines. Like all of this folder, it asks
 * only the host, through /proc, cgroups and logind, and knows nothing of the agent's state. So the
 * owner gets the machine back even when the controller is down.
 *
 * A job is here for as long as it has a slurmstepd. Its processes are those that its slurmstepds
 * have started, and those that have since left that tree but still carry the job's variables. An
 * allocation that runs no step leaves no trace on a node, and is not listed.
 */
#ifndef EROS_AGENT_HOST_JOBS_H
#define EROS_AGENT_HOST_JOBS_H

#include <time.h>

#include "lib/process/processes.h"

#define HOST_JOB_NAME_SIZE 64

enum host_job_kind {
    HOST_JOB_STEP,        /* only steps: of an srun or salloc, or of a script on another node */
    HOST_JOB_INTERACTIVE, /* only steps, and one of them has a terminal */
    HOST_JOB_BATCH,       /* its script runs here */
};

struct host_job {
    int64_t id;
    uid_t user;                    /* 0 until it has started a process */
    char name[HOST_JOB_NAME_SIZE]; /* printable; "" if it is not known */
    enum host_job_kind kind;
    bool is_suspended; /* one of its processes is stopped or frozen */
    time_t started;
    struct processes steps;     /* its slurmstepds */
    struct processes processes; /* without those; perhaps none, as a step begins or ends */
    struct process
        task; /* its script, or else one of its tasks; with a pid of 0 if none is alive */
};

struct host_jobs {
    struct host_job *items; /* in the order of their ids */
    size_t count;
};

/* Walks /proc, so call it about once a second at most, and without the agent's lock. */
void host_jobs_list(struct host_jobs *jobs);
void host_jobs_release(struct host_jobs *jobs);

/* These give NULL if there is none. */
const struct host_job *host_jobs_find(const struct host_jobs *jobs, int64_t id);
const struct host_job *host_job_of_process(const struct host_jobs *jobs, pid_t pid);

/* Renews one job. Its processes stay its own, even once their parent or its slurmstepd has gone. */
void host_job_look_again(struct host_job *job);
void host_job_release(struct host_job *job);
/* Lets its processes run, whoever has stopped or frozen them. Slurm does not learn of it. */
void host_job_resume(const struct host_job *job);

#endif
