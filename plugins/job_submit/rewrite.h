#ifndef EROS_PLUGINS_JOB_SUBMIT_REWRITE_H
#define EROS_PLUGINS_JOB_SUBMIT_REWRITE_H

#include "lib/job/directives.h"
#include "src/lib/slurm/abi.h"

#define NOTICE_MAX 1024

/*
 * Turns a job with #EROS lines into its best variant, and says which in `notice` unless the script
 * names none. An error's code is Slurm's, or 0.
 */
int rewrite_job(job_desc_msg_t *job, const char *script, const struct directives *directives,
                uint32_t submitter, char notice[NOTICE_MAX], struct error *error);

#endif
