/*
 * Our word in a job's AdminComment: "eros:variant=NAME", or "eros:waiting" while no variant can
 * run. Only slurmctld and administrators can write it, so it also proves that the job is ours.
 */
#ifndef EROS_JOB_MARK_H
#define EROS_JOB_MARK_H

#include <stdbool.h>

#include "lib/job/variants.h"

/* In the `extra` field of root's update of a job: see erosd/power/requeue.h. */
#define COMPLETE_REQUEUE "eros:complete-requeue"
/* The same, followed by the billing of the job's last attempt: see forget_billing() in abi.h. */
#define FORGET_BILLING "eros:forget-billing="

/* False for a job that is not ours. `variant` becomes "" for a waiting job. */
bool mark_read(const char *comment, char variant[VARIANT_NAME_MAX]);

/* `comment` with our word set and the rest kept, for the caller to free. "" marks it waiting. */
char *mark_write(const char *comment, const char *variant);

#endif
