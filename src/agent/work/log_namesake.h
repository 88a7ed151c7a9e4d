/*
 * A job may write to its log's own path, as when sbatch and srun are given one --output. In the
 * work folder that is another file, the log's namesake. The batch host adds what it gains to the
 * log, so that it comes home while the job runs, and from every attempt.
 */
#ifndef EROS_AGENT_WORK_LOG_NAMESAKE_H
#define EROS_AGENT_WORK_LOG_NAMESAKE_H

#include "agent/state/local_attempt.h"
#include "lib/stage/tree.h"

/* `work` is as in work_tree.h. */

/* Call before the job runs. What they hold then is an earlier attempt's, from a checkpoint. */
void namesakes_begin(const struct local_attempt *attempt, const struct tree *work);
/* Adds a piece of each to the log. False if there was nothing to add. */
bool namesakes_take(const struct local_attempt *attempt, const struct tree *work);
/* How many bytes the log has, with those that it has yet to take. */
int64_t namesakes_count_with_log(const struct local_attempt *attempt, const struct tree *work);

/* Opens the log's own file, as the user and through no link. -1 unless it is a plain file. */
int log_file_open(const struct local_attempt *attempt, enum stream stream, int flags,
                  int64_t *size);

#endif
