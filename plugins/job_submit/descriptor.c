#include "plugins/job_submit/descriptor.h"

#include "lib/base/text.h"
#include "lib/slurm/jobdesc.h"
#include "plugins/job_submit/variables.h"

void replace_string(char **field, const char *text)
{
    slurm_xfree((void **)field);
    *field = text && *text ? slurm_xstrdup(text) : NULL;
}

static char **copy_texts(char *const *texts, uint32_t count)
{
    char **copy = NULL;
    if (texts)
        resize_texts(&copy, count + 1);
    for (uint32_t i = 0; texts && i < count; i++)
        copy[i] = slurm_xstrdup(texts[i]);
    return copy;
}

static void free_texts(char ***texts, uint32_t count)
{
    for (uint32_t i = 0; *texts && i < count; i++)
        slurm_xfree((void **)&(*texts)[i]);
    slurm_xfree((void **)texts);
}

job_desc_msg_t descriptor_copy(const job_desc_msg_t *job)
{
    job_desc_msg_t copy = *job;
    char **texts[] = {JOB_DESC_TEXTS(copy)};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = slurm_xstrdup(*texts[i]);
    copy.argv = copy_texts(job->argv, job->argc);
    copy.environment = copy_texts(job->environment, job->env_size);
    copy.spank_job_env = copy_texts(job->spank_job_env, job->spank_job_env_size);
    return copy;
}

void descriptor_release(job_desc_msg_t *copy)
{
    char **texts[] = {JOB_DESC_TEXTS(*copy)};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        slurm_xfree((void **)texts[i]);
    free_texts(&copy->argv, copy->argc);
    free_texts(&copy->environment, copy->env_size);
    free_texts(&copy->spank_job_env, copy->spank_job_env_size);
}

void descriptor_set_shape(job_desc_msg_t *job, const struct shape *shape, const char *other_gres)
{
    char gres[GRES_MAX] = "";
    jobdesc_append_gres(gres, shape, other_gres);
    jobdesc_write_counts(job, shape);
    job->bitflags &= ~(uint64_t)JOB_CPUS_SET;
    if (shape->cpus_per_task != UNSET)
        job->bitflags |= JOB_CPUS_SET;
    job->ntasks_per_tres = NO_VAL16;
    replace_string(&job->features, shape->constraint);
    replace_string(&job->tres_per_node, gres);
    replace_string(&job->tres_per_job, "");
    replace_string(&job->tres_per_task, "");
    replace_string(&job->cpus_per_tres, "");
    replace_string(&job->mem_per_tres, "");
}

int descriptor_resolve(const job_desc_msg_t *job, struct variants *variants, struct error *error)
{
    if (job->het_job_offset != NO_VAL)
        return fail_code(
            error, ESLURM_NOT_SUPPORTED,
            "a heterogeneous job cannot have #EROS lines or a .eros; submit its parts as "
            "separate jobs, or without those");
    struct shape base;
    if (jobdesc_read(job, &base, variants, error) < 0)
        return -1;
    variants_resolve(variants, &base);
    return variants_narrow(variants, variable_of(job, "EROS_VARIANTS"), error);
}

void tell_user(char **message, const char *text)
{
    if (!message || !text || !*text)
        return;
    AUTO_FREE char *all =
        text_format("%s%seros: %s", *message ? *message : "", *message ? "\n" : "", text);
    if (all)
        replace_string(message, all);
}

int refuse(const job_desc_msg_t *job, const struct error *error, char **message)
{
    const char *script = job->argc > 0 && job->argv[0] ? job->argv[0] : "job script";
    AUTO_FREE char *text = text_format("%s: %s", script, error->text);
    tell_user(message, text);
    return error->code ? error->code : SLURM_ERROR;
}
