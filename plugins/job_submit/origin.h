/* Where a job comes from: its host, its folders, and the directives that apply there. */
#ifndef EROS_PLUGINS_JOB_SUBMIT_ORIGIN_H
#define EROS_PLUGINS_JOB_SUBMIT_ORIGIN_H

#include "lib/job/resolve_paths.h"
#include "src/lib/slurm/abi.h"

/* Those of the script, over those of the .eros that sbatch has handed on. */
int origin_read_directives(struct directives *directives, const job_desc_msg_t *job,
                           struct error *error);

/* They point into the job. */
struct job_folders origin_folders(const job_desc_msg_t *job);
/* Adds the "aliases" of job_paths.h. */
void origin_record_aliases(json_object *record, const job_desc_msg_t *job);

/* Fails if sbatch ran among other files than the controller's, which are those that travel. */
int origin_check_host(const job_desc_msg_t *job, struct error *error);

#endif
