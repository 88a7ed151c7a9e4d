/* job_submit/eros: Slurm's entry points. They run under slurmctld's locks, so they never wait. */
#include "lib/base/text.h"
#include "lib/job/directives.h"
#include "lib/job/envelope.h"
#include "lib/job/mark.h"
#include "plugins/job_submit/descriptor.h"
#include "plugins/job_submit/files.h"
#include "plugins/job_submit/origin.h"
#include "plugins/job_submit/rewrite.h"
#include "plugins/job_submit/variables.h"

const char plugin_name[] = "Rewrites a job for the nodes that are on";
const char plugin_type[] = "job_submit/eros";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int job_submit(job_desc_msg_t *job, uint32_t submitter, char **message)
{
    if (!job->script)
        return SLURM_SUCCESS;
    variables_leave_attempt(job);
    struct error error;
    char notice[NOTICE_MAX] = "";
    AUTO(directives_release) struct directives directives = {0};
    if (origin_read_directives(&directives, job, &error) < 0)
        return refuse(job, &error, message);
    if (directives.variants && (origin_check_host(job, &error) < 0 ||
                                rewrite_job(job, envelope_script(job->script), &directives,
                                            submitter, notice, &error) < 0))
        return refuse(job, &error, message);
    variables_drop_handover(job);
    if (!directives.variants && !text_equal(variable_of(job, RESUME_VARIABLE), ""))
        tell_user(message, RESUME_VARIABLE " has no effect, because the script has no #EROS line");
    tell_user(message, directives.warning);
    tell_user(message, notice);
    return SLURM_SUCCESS;
}

int job_modify(job_desc_msg_t *job, void *record, uint32_t submitter JOB_MODIFY_MORE)
{
    const char *billing = text_after(job->extra, FORGET_BILLING);
    if (submitter != 0 || (!billing && !text_equal(job->extra, COMPLETE_REQUEUE)))
        return SLURM_SUCCESS;
    if (!billing)
        complete_requeue(record);
    else if (!forget_billing(record, strtod(billing, NULL)))
        slurm_error("job_submit/eros: a requeued job keeps the billing of its last attempt");
    /* From 23.02 it would replace the job's own Extra. */
    replace_string(&job->extra, "");
    return SLURM_SUCCESS;
}

void fini(void)
{
    files_forget();
}
