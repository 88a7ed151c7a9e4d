/* job_submit/eros: Slurm's entry points. They run under slurmctld's locks, so they never wait. */
#include "lib/base/text.h"
#include "lib/job/directives.h"
#include "lib/job/envelope.h"
#include "lib/job/mark.h"
#include "plugins/job_submit/files.h"
#include "plugins/job_submit/rewrite.h"
#include "plugins/job_submit/variables.h"

const char plugin_name[] = "Rewrites a job for the nodes that are on";
const char plugin_type[] = "job_submit/eros";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* sbatch prints it on standard error. A plugin before us may have left a message too. */
static void tell_user(char **message, const char *text)
{
    if (!message || !text || !*text)
        return;
    AUTO_FREE char *all =
        text_format("%s%seros: %s", *message ? *message : "", *message ? "\n" : "", text);
    if (all)
        replace_string(message, all);
}

static int refuse(const job_desc_msg_t *job, const struct error *error, char **message)
{
    const char *script = job->argc > 0 && job->argv[0] ? job->argv[0] : "job script";
    AUTO_FREE char *text = text_format("%s: %s", script, error->text);
    tell_user(message, text);
    return error->code ? error->code : SLURM_ERROR;
}

int job_submit(job_desc_msg_t *job, UNUSED uint32_t submitter, char **message)
{
    if (!job->script)
        return SLURM_SUCCESS;
    variables_leave_attempt(job);
    struct error error;
    char notice[NOTICE_MAX] = "";
    /* A script from `scontrol write batch_script` is already in an envelope. */
    const char *script = envelope_script(job->script);
    AUTO(directives_release) struct directives directives = {0};
    if (directives_parse(&directives, script, &error) < 0 ||
        (directives.variants && rewrite_job(job, script, &directives, notice, &error) < 0))
        return refuse(job, &error, message);
    if (!directives.variants && !text_equal(variable_of(job, RESUME_VARIABLE), ""))
        tell_user(message, RESUME_VARIABLE " has no effect, because the script has no #EROS line");
    tell_user(message, directives.warning);
    tell_user(message, notice);
    return SLURM_SUCCESS;
}

int job_modify(job_desc_msg_t *job, void *record, uint32_t submitter JOB_MODIFY_MORE)
{
    if (submitter == 0 && text_equal(job->extra, COMPLETE_REQUEUE))
        complete_requeue(record);
    return SLURM_SUCCESS;
}

void fini(void)
{
    files_forget();
}
