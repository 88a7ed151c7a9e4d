#include "plugins/job_submit/variables.h"

#include "lib/base/text.h"
#include "lib/config/scratch.h"
#include "lib/job/handover.h"
#include "lib/job/meeting.h"

static const char *value_in(const char *entry, const char *name)
{
    return text_after(text_after(entry, name), "=");
}

static const char *value_among(char *const *entries, uint32_t count, const char *name)
{
    const char *value = NULL;
    for (uint32_t i = 0; i < count && !value; i++)
        value = value_in(entries[i], name);
    return value;
}

const char *variable_of(const job_desc_msg_t *job, const char *name)
{
    return value_among(job->environment, job->env_size, name);
}

const char *handed_over(const job_desc_msg_t *job, const char *name)
{
    return value_among(job->spank_job_env, job->spank_job_env_size, name);
}

static bool belongs_to_attempt(const char *entry, const char *name)
{
    const char *prolog = value_in(entry, TASK_PROLOG_VARIABLE);
    return value_in(entry, name) ||
           (prolog && text_equal(strrchr(prolog, '/'), "/" TASK_PROLOG_NAME));
}

static bool has_name(const char *entry, const char *name)
{
    return value_in(entry, name);
}

static bool has_prefix(const char *entry, const char *prefix)
{
    return text_after(entry, prefix);
}

static void drop_entries(char **entries, uint32_t *count, const char *name,
                         bool (*is_unwanted)(const char *entry, const char *name))
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < *count; i++) {
        char *entry = entries[i];
        entries[i] = NULL;
        if (is_unwanted(entry, name))
            slurm_xfree((void **)&entry);
        else
            entries[kept++] = entry;
    }
    *count = kept;
}

void variables_drop_handover(job_desc_msg_t *job)
{
    drop_entries(job->spank_job_env, &job->spank_job_env_size, HANDOVER_PREFIX, has_prefix);
    drop_entries(job->environment, &job->env_size, "SLURM_SPANK_" HANDOVER_PREFIX, has_prefix);
}

void variables_add(job_desc_msg_t *job, const char *entry)
{
    resize_texts(&job->environment, job->env_size + 2);
    job->environment[job->env_size++] = slurm_xstrdup(entry);
    job->environment[job->env_size] = NULL;
}

void variables_drop(job_desc_msg_t *job, const char *name)
{
    drop_entries(job->environment, &job->env_size, name, has_name);
}

static bool is_listed(const char *entry, const char *list)
{
    return text_list_has(list, entry);
}

static void leave_meeting(job_desc_msg_t *job)
{
    char *ours = slurm_xstrdup(variable_of(job, MEETING_OURS));
    if (ours)
        drop_entries(job->environment, &job->env_size, ours, is_listed);
    slurm_xfree((void **)&ours);
    variables_drop(job, MEETING_OURS);
    variables_drop(job, MEETING_NODES);
    variables_drop(job, MEETING_PORT);
}

void variables_leave_attempt(job_desc_msg_t *job)
{
    leave_meeting(job);
    if (variable_of(job, ATTEMPT_VARIABLE))
        drop_entries(job->environment, &job->env_size, ATTEMPT_VARIABLE, belongs_to_attempt);
}

/* Empties the value that a list such as "ALL,EROS_RESUME=12" gives, in place. */
static void empty_exported_resume(char *list)
{
    for (char *item = list; *item; item += strspn(item, ",")) {
        if (has_name(item, RESUME_VARIABLE)) {
            char *value = strchr(item, '=') + 1;
            const char *rest = strchrnul(value, ',');
            memmove(value, rest, strlen(rest) + 1);
        }
        item = strchrnul(item, ',');
    }
}

void variables_drop_resume(job_desc_msg_t *job)
{
    variables_drop(job, RESUME_VARIABLE);
    /* sbatch leaves its --export here, from where srun would give the variable to its tasks. */
    for (uint32_t i = 0; i < job->env_size; i++)
        if (value_in(job->environment[i], "SLURM_EXPORT_ENV"))
            empty_exported_resume(strchr(job->environment[i], '=') + 1);
}
