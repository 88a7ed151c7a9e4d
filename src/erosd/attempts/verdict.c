/* A launcher reports how the script ended, and asks what to do next. */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "erosd/attempts/handlers.h"
#include "erosd/attempts/post.h"
#include "erosd/attempts/record.h"
#include "erosd/attempts/unclaimed.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

static struct attempt *attempt_of_launcher(const struct controller *controller,
                                           const struct request *request, struct error *error)
{
    struct attempt *attempt = attempt_find(controller, request->arguments[0], error);
    if (attempt && attempt->uid != request->sender) {
        error_set(error, EACCES, "this attempt is another user's");
        return NULL;
    }
    if (!attempt || !text_equal(attempt->launcher.token, json_text(request->json, "launcher"))) {
        error_set(error, ESTALE, "this attempt is over");
        return NULL;
    }
    return attempt;
}

static int take_end(struct controller *controller, const struct request *request,
                    struct error *error)
{
    const json_object *report = request->json;
    bool has_exited = json_child(report, "wait_status");
    bool was_cut_short = json_flag(report, "terminated") && !json_flag(report, "finished");
    HOLD(&controller->posting);
    struct attempt *attempt = attempt_of_launcher(controller, request, error);
    if (!attempt || (!has_exited && !was_cut_short))
        return attempt ? 0 : -1;
    /* Only a queue from after Slurm's signal tells a time limit or a scancel from a requeue. */
    if (was_cut_short && attempt->wait_status == NO_STATUS) {
        HOLD(&controller->lock);
        attempt->slurm_acted_at = clock_seconds();
    }
    struct event end = {.kind = was_cut_short ? EVENT_TERMINATED : EVENT_SCRIPT_ENDED,
                        .wait_status = has_exited ? json_integer(report, "wait_status") : NO_STATUS,
                        .text = json_text(report, "failure")};
    return attempt_post(controller, attempt, &end, error) < 0 ? -1 : 0;
}

/*
 * A job whose attempts were all lost with the database would run for ever. Its nodes have stopped
 * it by now, and offer what it has committed to its next attempt. True if it must end instead.
 */
static bool give_up_lost_attempt(struct controller *controller, const struct request *request)
{
    struct attempt_key key;
    HOLD(&controller->lock);
    if (!attempt_key_parse(&key, request->arguments[0]) ||
        attempt_last_of(controller, key.job_id, key.token))
        return false;
    struct job *job = queue_find(&controller->queue, key.job_id);
    if (!job || !job->ours || job->info->user_id != request->sender ||
        !job_is(job->info, JOB_RUNNING) || !job->info->std_out ||
        !strstr(job->info->std_out, key.token))
        return false;
    attempts_note_lost(controller, &key);
    if (job->info->requeue)
        claim_is_lost(controller, job);
    return !job->info->requeue;
}

static void name_start_variant(json_object *reply, const struct attempt *attempt)
{
    json_set_text(reply, "checkpoint_variant", "");
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        if (listing->is_start)
            json_set_text(reply, "checkpoint_variant", listing->part.variant);
}

static int await_verdict(struct controller *controller, struct request *request,
                         struct error *error)
{
    static const char *const words[] = {
        [LAUNCH_WAIT] = VERDICT_WAIT, [LAUNCH_RUN] = VERDICT_RUN, [LAUNCH_EXIT] = VERDICT_EXIT};
    double deadline = clock_seconds() + HOLD_SECONDS;
    enum launch_verdict verdict;
    int64_t wait_status;
    HOLD(&controller->lock);
    do {
        const struct attempt *attempt = attempt_of_launcher(controller, request, error);
        if (!attempt)
            return -1;
        verdict = attempt_verdict(attempt, json_flag(request->json, "terminated"), &wait_status);
        if (verdict == LAUNCH_RUN)
            name_start_variant(request->reply, attempt);
    } while (verdict == LAUNCH_WAIT &&
             thread_wait_until(&controller->news, &controller->lock, deadline));
    json_set_text(request->reply, "verdict", words[verdict]);
    json_set_integer(request->reply, "wait_status", wait_status);
    return 0;
}

int handle_verdict(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    if (take_end(controller, request, error) == 0)
        return await_verdict(controller, request, error);
    if (error->code != ESTALE || !give_up_lost_attempt(controller, request))
        return -1;
    json_set_text(request->reply, "verdict", VERDICT_EXIT);
    json_set_integer(request->reply, "wait_status", W_EXITCODE(128 + SIGTERM, 0));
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
