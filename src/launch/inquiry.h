/* What the launcher tells its node's agent, and asks of Slurm. Neither holds it up for long. */
#ifndef EROS_LAUNCH_INQUIRY_H
#define EROS_LAUNCH_INQUIRY_H

#include "lib/base/json.h"

#define AGENT_SECONDS 1
#define EROSD_SECONDS 3

/* What a variable of the environment says, or 0. */
int64_t number_in(const char *variable);

enum standing_in_slurm {
    JOB_RUNS_ON,
    JOB_IS_REQUEUED,
    JOB_IS_ENDING,
    JOB_UNKNOWN,
};

/* By way of erosd, since the launcher has no libslurm. JOB_UNKNOWN after `seconds`. */
enum standing_in_slurm ask_for_standing(const json_object *record, double seconds);

struct script_end {
    int wait_status;
    bool follows_signal; /* Slurm has begun to end the job */
    /* The last program to fail after its parent had gone, and before the script ended. */
    int orphan_status;
    double orphan_ended_at;
};

/* By these the agent knows whether a save answers a signal, or was cut short by it. */
void tell_agent_of_signal(const json_object *attempt, enum standing_in_slurm standing,
                          double received_at);
void tell_agent_of_end(const json_object *attempt, const struct script_end *end);

#endif
