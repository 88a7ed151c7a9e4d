/* A job's record as its attempts use it: with the paths of its log and input made absolute. */
#ifndef EROS_EROSD_ATTEMPTS_RECORD_H
#define EROS_EROSD_ATTEMPTS_RECORD_H

#include "erosd/state/attempts.h"

/* For some jobs, "inputs_ready_at" is this long after their submission. */
#define SUBMITTER_SECONDS 2

/* Completes the record that the job was submitted with, and puts it in the store. */
int record_complete(json_object *record, const slurm_job_info_t *job, int64_t mask,
                    const char *store, char digest[DIGEST_SIZE], struct error *error);
/* The same from what Slurm has, for as long as it has the job. */
int record_make_again(const char *store, const struct attempt *attempt, char digest[DIGEST_SIZE],
                      struct error *error);

/*
 * Asks Slurm. The caller frees `*message`, in which the result lies. Fails with ESTALE or EAGAIN.
 */
const slurm_job_info_t *job_load(job_info_msg_t **message, uint32_t job_id, struct error *error);

#endif
