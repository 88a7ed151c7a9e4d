#include "plugins/job_submit/origin.h"

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/envelope.h"
#include "lib/job/handover.h"
#include "plugins/job_submit/variables.h"

int origin_read_directives(struct directives *directives, const job_desc_msg_t *job,
                           struct error *error)
{
    const char *refusal = handed_over(job, HANDOVER_REFUSAL);
    if (refusal)
        return fail(error, "%s", refusal);
    /* A script from `scontrol write batch_script` is already in an envelope. */
    return directives_parse_over(directives, envelope_script(job->script),
                                 handed_over(job, HANDOVER_PROJECT),
                                 handed_over(job, HANDOVER_DIRECTIVES), error);
}

struct job_folders origin_folders(const job_desc_msg_t *job)
{
    bool climbs = job->work_dir && strstr(job->work_dir, "/..");
    const char *folder = climbs ? handed_over(job, HANDOVER_FOLDER) : NULL;
    const char *home = handed_over(job, HANDOVER_HOME);
    return (struct job_folders){.submit_dir = folder ? folder : job->work_dir,
                                .project = handed_over(job, HANDOVER_PROJECT),
                                .home = home ? home : variable_of(job, "HOME")};
}

static void record_alias(json_object *record, const char *alias, const char *real)
{
    char tidy_alias[PATH_MAX];
    char tidy_real[PATH_MAX];
    if (!path_tidy_full(tidy_alias, alias) || !path_tidy_full(tidy_real, real) ||
        text_equal(tidy_alias, tidy_real))
        return;
    json_object *aliases = json_child(record, "aliases");
    json_set_text(aliases ? aliases : json_add_object(record, "aliases"), tidy_alias, tidy_real);
}

void origin_record_aliases(json_object *record, const job_desc_msg_t *job)
{
    record_alias(record, handed_over(job, HANDOVER_HOME_ALIAS), handed_over(job, HANDOVER_HOME));
    record_alias(record, handed_over(job, HANDOVER_ALIAS), handed_over(job, HANDOVER_ALIASED));
}

/*
 * sbatch names its host by the same call as we do, so no alias or domain can come between. The
 * job's alloc_node would not do: it is looked up from an address, which on Debian is 127.0.1.1
 * for every host. A job that no sbatch made, as scrontab's, names the controller's paths anyway.
 */
int origin_check_host(const job_desc_msg_t *job, struct error *error)
{
    const char *host = variable_of(job, "SLURM_SUBMIT_HOST");
    const char *sharing = handed_over(job, HANDOVER_SHARING);
    char controller[HOST_NAME_MAX + 1] = "";
    gethostname(controller, sizeof controller - 1);
    bool is_from_job = !sharing && variable_of(job, "SLURM_TASK_PID");
    if (!host || text_equal(host, controller) || is_from_job ||
        text_equal(sharing, HANDOVER_SHARED))
        return 0;
    return fail(
        error,
        "the job's files would come from the controller, but sbatch runs on %.64s, and %.700s; "
        "submit it on %s",
        host, sharing ? sharing : "without spank/eros there nothing shows that they share files",
        controller);
}
