/*
 * Reading a job's record costs erosd a call to slurmctld, and a sweep submits thousands that are
 * alike. So a job's token ends in a hash of its record, which the queue shows in the log's path.
 */
#ifndef EROS_SLURM_RECORD_HASH_H
#define EROS_SLURM_RECORD_HASH_H

#include "lib/base/json.h"
#include "lib/base/token.h"
#include "src/lib/slurm/abi.h"

#define JOB_TOKEN_SIZE (2 * (size_t)TOKEN_SIZE)

/* "RANDOM+HASH", for a record that has no token yet. The first part alone identifies the job. */
void job_token_create(char token[JOB_TOKEN_SIZE], json_object *record);

/*
 * Whether two jobs have the same record. Users can change their logs' paths, so such jobs have one
 * user, and the launcher goes by the real record.
 */
bool jobs_have_same_record(const slurm_job_info_t *one, const slurm_job_info_t *other);

#endif
