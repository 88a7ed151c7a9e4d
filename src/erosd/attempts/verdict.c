/* A launcher reports how the script ended, and asks what to do next. */
#include <sys/wait.h>
#include <sysexits.h>

#include "erosd/attempts/handlers.h"
#include "erosd/state/attempt.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

static int take_exit(struct controller *controller, struct attempt *attempt,
                     const json_object *report, struct error *error)
{
    bool terminated = json_flag(report, "terminated");
    bool exited = json_child(report, "wait_status");
    if (attempt->wait_status != NO_STATUS || attempt->phase > PHASE_STOPPING ||
        !(terminated || exited))
        return 0;
    if (*json_text(report, "failure"))
        attempt_blame(attempt, attempt->host, json_text(report, "failure"), true);
    if (terminated)
        attempt_interrupt(attempt, "the job was sent SIGTERM");
    attempt->wait_status = exited ? json_integer(report, "wait_status") : W_EXITCODE(0, SIGTERM);
    if (attempt->phase == PHASE_RUNNING) {
        TEXT_PUT(attempt->outcome, attempt->wait_status == 0 ? OUTCOME_COMPLETED : OUTCOME_FAILED);
        attempt->phase = PHASE_COLLECTING;
    }
    return attempt_save(controller, attempt, error);
}

/* True if the launcher should end, with this status. */
static bool is_over(const struct attempt *attempt, bool terminated, int64_t *wait_status)
{
    *wait_status = attempt->wait_status;
    if (attempt->phase == PHASE_PUBLISHING && attempt->undeliverable) {
        *wait_status = *wait_status ? *wait_status : W_EXITCODE(EX_IOERR, 0);
        return true;
    }
    /* Slurm takes a launcher's end for the job's, and would cancel a job that it has requeued. */
    if (text_equal(attempt->outcome, OUTCOME_INTERRUPTED))
        return attempt->released && terminated;
    /* A failed attempt need not wait for a node that is away. */
    return attempt->phase == PHASE_CLOSED || (*attempt->reason && attempt->members[0].published);
}

int handle_verdict(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    const json_object *report = request->json;
    double deadline = clock_seconds() + HOLD_SECONDS;
    HOLD(&controller->lock);
    const char *verdict = VERDICT_WAIT;
    int64_t wait_status = NO_STATUS;
    do {
        struct attempt *attempt = attempt_find(controller, request->arguments[0], error);
        if (attempt && attempt->uid != request->sender)
            return fail_code(error, EACCES, "this attempt is another user's");
        if (!attempt || !text_equal(attempt->launcher, json_text(report, "launcher")))
            return fail_code(error, ESTALE, "this attempt is over");
        if (take_exit(controller, attempt, report, error) < 0)
            return -1;
        if (attempt->unsaved)
            continue;
        if (attempt->phase == PHASE_RUNNING)
            verdict = VERDICT_RUN;
        else if (is_over(attempt, json_flag(report, "terminated"), &wait_status))
            verdict = VERDICT_EXIT;
    } while (text_equal(verdict, VERDICT_WAIT) &&
             thread_wait_until(&controller->news, &controller->lock, deadline));
    json_set_text(request->reply, "verdict", verdict);
    json_set_integer(request->reply, "wait_status", wait_status);
    return 0;
}
