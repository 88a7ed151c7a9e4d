/*
 * The site's own submit plugins, and what they make of a variant.
 *
 * Slurm shows them a job once, in one shape, and shows a re-plan only to their job_modify(), which
 * many sites leave empty. So each variant is put to their job_submit() here, on a copy of the job.
 * The locks that they expect are held, since we are such a plugin ourselves.
 *
 * They would also refuse a job that has its time limit, say, only in its variants. To prevent that,
 * job_submit/eros_first runs before them and gives the job the shape of a variant that they permit.
 * It hands all the variants, as submitted, to job_submit/eros, which runs after them.
 */
#ifndef EROS_PLUGINS_JOB_SUBMIT_SITE_H
#define EROS_PLUGINS_JOB_SUBMIT_SITE_H

#include "lib/job/variants.h"
#include "src/lib/slurm/abi.h"

/* For job_submit/eros_first. */
int site_present_variant(job_desc_msg_t *job, const struct variants *variants, uint32_t submitter,
                         struct error *error);

/*
 * For job_submit/eros. Each variant is either forbidden, or changed as the site changes it. The job
 * gets the partition, QOS, account and reservation that the site gives the first that it permits.
 * Fails if it permits none.
 */
int site_judge_variants(job_desc_msg_t *job, struct variants *variants, uint32_t submitter,
                        struct error *error);

/* Drops what job_submit/eros_first hands on, also where a user has supplied it. */
void site_drop_handed_variants(job_desc_msg_t *job);

#endif
