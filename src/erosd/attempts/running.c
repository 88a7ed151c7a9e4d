/* What an agent or a launcher has to say or ask while the script runs. */
#include <errno.h>

#include "erosd/attempts/handlers.h"
#include "erosd/attempts/joblog.h"
#include "erosd/attempts/record.h"

int handle_note(void *context, struct request *request, struct error *error)
{
    AUTO_CONTEXT struct attempt_context job = {0};
    if (attempt_context_open(&job, context, request->arguments[0], error) < 0)
        return -1;
    if (attempt_is_over(job.attempt))
        return fail_code(error, ESTALE, "this attempt is over");
    joblog_note(&job, "%s: %s", json_text(request->json, "node"), json_text(request->json, "text"));
    return 0;
}

/* The queue that erosd has may be from before the signal that the launcher asks about. */
int handle_standing(void *context, struct request *request, struct error *error)
{
    (void)context;
    uint32_t job_id = (uint32_t)json_integer(request->json, "job_id");
    job_info_msg_t *message = NULL;
    const slurm_job_info_t *job = job_load(&message, job_id, error);
    bool is_own = job && (job->user_id == request->sender || request->sender == 0);
    if (is_own) {
        bool is_requeued = job_is(job, JOB_PENDING) ||
                           job->restart_cnt != json_integer(request->json, "restart_count");
        json_set_flag(request->reply, "is_requeued", is_requeued);
        if (job->suspend_time)
            json_set_real(request->reply, "resumed_for",
                          job_is(job, JOB_SUSPENDED) ? 0
                                                     : difftime(time(NULL), job->suspend_time) - 1);
        json_set_flag(request->reply, "runs_on",
                      !is_requeued && job_is(job, JOB_RUNNING) &&
                          !(job->job_state & JOB_COMPLETING));
    } else if (job) {
        error_set(error, EACCES, "job %u is not yours", job_id);
    }
    slurm_free_job_info_msg(message);
    return is_own ? 0 : -1;
}
