/*
 * A job may write to its log's own path, as when sbatch and srun are given one --output. In the
 * work folder that is another file, the log's work log. The batch host adds what it gains to the
 * log, so that it comes home while the job runs, and from every attempt.
 */
#ifndef EROS_AGENT_WORK_WORK_LOG_H
#define EROS_AGENT_WORK_WORK_LOG_H

#include "agent/state/local_attempt.h"
#include "lib/stage/tree.h"

/* `work` is as in work_tree.h. */

/* Call before the job runs. What they hold then is an earlier attempt's, from a checkpoint. */
void work_logs_begin(const struct local_attempt *attempt, const struct tree *work);
/* Adds a piece of each to the log. False if there was nothing to add. */
bool work_logs_take(const struct local_attempt *attempt, const struct tree *work);
/* How many bytes the log has, with those that it has yet to take. */
int64_t work_logs_total_size(const struct local_attempt *attempt, const struct tree *work);

/* Opens the log's own file, as the user and through no link. -1 unless it is a plain file. */
int log_file_open(const struct local_attempt *attempt, enum stream stream, int flags,
                  int64_t *size);

#endif
