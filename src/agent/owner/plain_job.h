/*
 * Stops one job that has no attempt on this node, with or without the controller.
 *
 * Slurm would take the exit of a script that we have signalled for the job's end: it would report
 * COMPLETED or FAILED, and start or drop the jobs that depend on it. So the job is first held
 * (lib/config/job_hold.h), and released only once Slurm has requeued or cancelled it. That also
 * keeps slurmstepd from killing what still saves after the script has died. And it tells an
 * interrupted job from a finished one: a script that is alive after the hold has not finished.
 *
 * The hold's file has the job's state, from which the agent's next run goes on.
 */
#ifndef EROS_AGENT_OWNER_PLAIN_JOB_H
#define EROS_AGENT_OWNER_PLAIN_JOB_H

#include "agent/host/jobs.h"
#include "agent/state/agent.h"

struct plain_job {
    struct host_job host;
    int64_t started_at; /* these two in milliseconds of clock_seconds() */
    int64_t stopped_at;
    bool is_interrupted; /* and held; otherwise only what its script has left behind is stopped */
    bool has_script;     /* here, when it was interrupted */
    bool has_other_nodes;
    bool is_signalled;
    bool has_filled_disk; /* so it is not to run again */

    /* Not stored. */
    bool is_gone;    /* its processes have ended, or have outlived SIGKILL */
    bool is_settled; /* Slurm has requeued or cancelled it */
    double busy_at;  /* when it last had a process that was not a terminal's shell */
    struct plain_job *next;
};

/* NULL without memory. */
struct plain_job *plain_job_create(const struct host_job *host);
/* The list of those that the agent's last run has left held. */
struct plain_job *plain_jobs_recover(const struct agent *agent);
/* Looks at it again, and does what is due. Its user is told `reason`, for which the node is taken
 * back. */
void plain_job_tend(struct plain_job *job, const struct agent *agent, const char *reason);
/* Ends its hold, and frees it. */
void plain_job_release(struct plain_job *job, const struct agent *agent);

#endif
