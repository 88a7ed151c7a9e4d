/* Slurm runs a job under its user's number, whoever has that number on the node. */
#ifndef EROS_AGENT_WORK_ACCOUNT_H
#define EROS_AGENT_WORK_ACCOUNT_H

#include "agent/work/tasks.h"

/*
 * Fails with EPERM if the job's user id is another person's here. An id that nobody has passes.
 * The job's record, which has the user's name on the controller, must be in the store.
 */
int account_check(const struct work *work, struct error *error);

#endif
