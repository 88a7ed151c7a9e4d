/* Slurm runs a job under its user's number, whoever has that number on the node. */
#ifndef EROS_AGENT_WORK_ACCOUNT_H
#define EROS_AGENT_WORK_ACCOUNT_H

#include "lib/base/json.h"

/*
 * Fails with EPERM if the job's user id is another person's here. An id that nobody has passes.
 * The job's record has the user's name on the controller.
 */
int account_check(uid_t uid, const json_object *record, struct error *error);

#endif
