/*
 * A job's last checkpoint on this node stays in the cache, so that only its changed pieces need
 * cross when the job comes back. A list of its large files lies there too.
 */
#ifndef EROS_AGENT_WORK_EARLIER_H
#define EROS_AGENT_WORK_EARLIER_H

#include "agent/state/local_attempt.h"

/* The digests in that list. May be NULL. */
json_object *earlier_files(const struct local_attempt *attempt);
/* Makes the list name the files of this checkpoint. */
void earlier_note(const struct local_attempt *attempt, const struct manifest *files);
/* Puts the attempt's last commit in the cache, and in the list. */
void earlier_keep_last_commit(struct local_attempt *attempt);

#endif
