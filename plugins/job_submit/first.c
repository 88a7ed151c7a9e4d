/* job_submit/eros_first: runs before the site's own plugins. site.h says why. */
#include "plugins/job_submit/descriptor.h"
#include "plugins/job_submit/origin.h"
#include "plugins/job_submit/site.h"

const char plugin_name[] = "Shows the site's plugins a variant of a job";
const char plugin_type[] = "job_submit/eros_first";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int job_submit(job_desc_msg_t *job, uint32_t submitter, char **message)
{
    if (!job->script)
        return SLURM_SUCCESS;
    site_drop_handed_variants(job);
    struct error error;
    AUTO(directives_release) struct directives directives = {0};
    if (origin_read_directives(&directives, job, &error) < 0)
        return refuse(job, &error, message);
    if (directives.variants &&
        (descriptor_resolve(job, directives.variants, &error) < 0 ||
         site_present_variant(job, directives.variants, submitter, &error) < 0))
        return refuse(job, &error, message);
    return SLURM_SUCCESS;
}

int job_modify(UNUSED job_desc_msg_t *job, UNUSED void *record,
               UNUSED uint32_t submitter JOB_MODIFY_MORE)
{
    return SLURM_SUCCESS;
}
