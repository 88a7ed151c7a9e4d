/*
 * How job_submit/eros makes an ordinary Slurm job of one with directives. It completes the
 * variants, lets the site's plugins judge each, has the planner choose one, and gives the job that
 * shape. The script is wrapped in an envelope that starts eros-launch. The submit directory and the
 * log do not exist on a node, so they go into the job's record, and Slurm gets paths in ScratchDir.
 *
 * All this runs inside slurmctld, under its locks. So it makes no call, starts nothing, opens no
 * file of a user's and never aborts. It knows the cluster only by erosd's snapshot file. Where that
 * is stale or not enough, the job is accepted and parked, and erosd plans it.
 */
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
