#include "erosd/attempts/file_task.h"

#include <sys/param.h>
#include <sys/wait.h>
#include <sysexits.h>

#include "erosd/attempts/joblog.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"

/* A try may copy many files before it fails again. */
#define RETRY_SECONDS 5
#define DOUBLINGS_MAX 5

struct file_task {
    struct controller *controller;
    char key[ATTEMPT_KEY_MAX];
    enum phase phase;
};

int attempt_context_open(struct attempt_context *context, struct controller *controller,
                         const char *key, struct error *error)
{
    context->controller = controller;
    {
        HOLD(&controller->lock);
        const struct attempt *attempt = attempt_find(controller, key, error);
        if (!attempt)
            return -1;
        if (!(context->attempt = attempt_copy(attempt)))
            return fail_memory(error);
    }
    identity_load(&context->user, (uid_t)context->attempt->uid, (gid_t)context->attempt->gid);
    context->record = blobs_load_json(controller->blobs, context->attempt->record, error);
    return context->record ? 0 : -1;
}

void attempt_context_release(struct attempt_context *context)
{
    free(context->attempt);
    json_object_put(context->record);
}

static bool may_pass(const struct error *error)
{
    return error->code == ENOSPC || error->code == EDQUOT || error->code == EAGAIN;
}

static void conclude_pinning(struct attempt *attempt, const struct attempt_context *context,
                             const struct error *failure)
{
    *attempt->foreseen = '\0';
    TEXT_PUT(attempt->undelivered, "%s", failure && may_pass(failure) ? failure->text : "");
    if (!failure) {
        TEXT_PUT(attempt->inputs, "%s", context->attempt->inputs);
        if (attempt->phase == PHASE_PINNING)
            attempt->phase = PHASE_STAGING;
    } else if (!may_pass(failure) && attempt->phase == PHASE_PINNING) {
        TEXT_PUT(attempt->reason, "%s", failure->text);
        attempt->wait_status = W_EXITCODE(EX_NOINPUT, 0);
        attempt_close(attempt, OUTCOME_FAILED);
    }
}

static void conclude_publishing(struct attempt *attempt, const struct attempt_context *context,
                                const struct error *failure)
{
    TEXT_PUT(attempt->undelivered, "%s", failure ? failure->text : "");
    attempt->undeliverable = failure && !may_pass(failure);
    if (failure)
        return;
    bool complete = true;
    for (int i = 0; i < attempt->member_count; i++)
        complete &= attempt->members[i].published = context->attempt->members[i].delivered;
    if (complete)
        attempt_close(attempt, NULL);
    else
        attempt->phase = PHASE_COLLECTING;
}

/* Tells the user, once for each cause. */
static void report(const struct attempt_context *context, bool pinning, const struct error *failure)
{
    const struct attempt *attempt = context->attempt;
    if (!attempt || !context->record)
        return;
    /* The figures of a full disk change from try to try. */
    if (*attempt->undelivered &&
        (text_after(failure->text, attempt->undelivered) || (pinning && may_pass(failure))))
        return;
    log_line("job %lld: %s", (long long)attempt->job_id, failure->text);
    if (!pinning)
        joblog_note(context, "%s; the results are kept, and delivered once that is mended",
                    failure->text);
    else
        joblog_note(context, "the job cannot start%s: %s", may_pass(failure) ? " yet" : "",
                    failure->text);
}

static void *run_file_task(void *argument)
{
    AUTO_FREE struct file_task *task = argument;
    struct controller *controller = task->controller;
    bool pinning = task->phase == PHASE_PINNING;
    struct error error;
    AUTO(attempt_context_release) struct attempt_context context = {0};
    bool failed = attempt_context_open(&context, controller, task->key, &error) < 0 ||
                  (pinning ? pin_inputs(&context, &error) : publish_results(&context, &error)) < 0;
    if (failed)
        report(&context, pinning, &error);

    HOLD(&controller->lock);
    struct error unsaved;
    struct attempt *attempt = attempt_find(controller, task->key, &unsaved); /* busy ones stay */
    (pinning ? conclude_pinning : conclude_publishing)(attempt, &context, failed ? &error : NULL);
    attempt->busy = false;
    attempt->retry_at =
        failed ? clock_seconds() + (RETRY_SECONDS << MIN(attempt->failed_file_tasks, DOUBLINGS_MAX))
               : 0;
    attempt->failed_file_tasks = failed ? attempt->failed_file_tasks + 1 : 0;
    attempt_save(controller, attempt, &unsaved); /* if this fails, the reconciler tries again */
    return NULL;
}

void file_task_start(struct controller *controller, struct attempt *attempt)
{
    if ((attempt->phase != PHASE_PINNING && attempt->phase != PHASE_PUBLISHING) || attempt->busy ||
        attempt->unsaved || clock_seconds() < attempt->retry_at)
        return;
    struct file_task *task = malloc(sizeof *task);
    if (!task)
        return;
    *task = (struct file_task){.controller = controller, .phase = (enum phase)attempt->phase};
    TEXT_PUT(task->key, "%s", attempt->key);
    if (attempt->phase == PHASE_PUBLISHING && !attempt->ended)
        attempt->ended = time(NULL);
    attempt->busy = thread_start(run_file_task, task);
    if (!attempt->busy)
        free(task);
}
