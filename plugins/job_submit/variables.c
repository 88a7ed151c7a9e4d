#include "plugins/job_submit/variables.h"

#include "lib/base/text.h"
#include "lib/config/scratch.h"

static const char *value_in(const char *entry, const char *name)
{
    return text_after(text_after(entry, name), "=");
}

const char *variable_of(const job_desc_msg_t *job, const char *name)
{
    const char *value = NULL;
    for (uint32_t i = 0; i < job->env_size && !value; i++)
        value = value_in(job->environment[i], name);
    return value;
}

static bool belongs_to_attempt(const char *entry)
{
    const char *prolog = value_in(entry, TASK_PROLOG_VARIABLE);
    return value_in(entry, ATTEMPT_VARIABLE) ||
           (prolog && text_equal(strrchr(prolog, '/'), "/" TASK_PROLOG_NAME));
}

void variables_leave_attempt(job_desc_msg_t *job)
{
    if (!variable_of(job, ATTEMPT_VARIABLE))
        return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < job->env_size; i++) {
        char *entry = job->environment[i];
        job->environment[i] = NULL;
        if (belongs_to_attempt(entry))
            slurm_xfree((void **)&entry);
        else
            job->environment[kept++] = entry;
    }
    job->env_size = kept;
}
