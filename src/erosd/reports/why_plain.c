/* `eros why` for a plain job that failed because its node lacks the folder that it came from. */
#include <sys/wait.h>

#include "erosd/reports/story.h"

/*
 * slurmstepd gives up with this error if it cannot open the job's log, and Slurm takes the number
 * for a wait status, which reads as 0:53.
 */
static bool could_not_open_log(const slurm_job_info_t *info)
{
    int status = (int)info->exit_code;
    return info->batch_flag && job_is(info, JOB_FAILED) && WIFSIGNALED(status) &&
           WTERMSIG(status) == WTERMSIG(ESLURMD_IO_ERROR);
}

void explain_missing_folder(struct story *story, const struct job *job)
{
    const slurm_job_info_t *info = job->info;
    if (job->ours || !could_not_open_log(info))
        return;
    story_reason(story, "no_folder",
                 "Its script never ran, because Slurm could not open its log or input on %s. The "
                 "nodes do not share the controller's files, and a job with no #EROS line or .eros "
                 "takes none along.",
                 info->batch_host ? info->batch_host : "its node");
    story_next(story, "Run 'eros init' in %s, or in its project's folder, and submit it again.",
               info->work_dir ? info->work_dir : "the submit directory");
}
