#include "erosd/attempts/chores.h"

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

struct chore {
    struct controller *controller;
    char key[ATTEMPT_KEY_MAX];
    enum phase phase;
};

int errand_open(struct errand *errand, struct controller *controller, const char *key,
                struct error *error)
{
    errand->controller = controller;
    {
        HOLD(&controller->lock);
        const struct attempt *attempt = attempt_find(controller, key, error);
        if (!attempt)
            return -1;
        if (!(errand->attempt = attempt_copy(attempt)))
            return fail_memory(error);
    }
    identity_load(&errand->user, (uid_t)errand->attempt->uid, (gid_t)errand->attempt->gid);
    errand->record = blobs_load_json(controller->blobs, errand->attempt->record, error);
    return errand->record ? 0 : -1;
}

void errand_release(struct errand *errand)
{
    free(errand->attempt);
    json_object_put(errand->record);
}

static bool may_pass(const struct error *error)
{
    return error->code == ENOSPC || error->code == EDQUOT || error->code == EAGAIN;
}

static void conclude_pinning(struct attempt *attempt, const struct errand *errand,
                             const struct error *failure)
{
    *attempt->foreseen = '\0';
    TEXT_PUT(attempt->undelivered, "%s", failure && may_pass(failure) ? failure->text : "");
    if (!failure) {
        TEXT_PUT(attempt->inputs, "%s", errand->attempt->inputs);
        if (attempt->phase == PHASE_PINNING)
            attempt->phase = PHASE_STAGING;
    } else if (!may_pass(failure) && attempt->phase == PHASE_PINNING) {
        TEXT_PUT(attempt->reason, "%s", failure->text);
        attempt->wait_status = W_EXITCODE(EX_NOINPUT, 0);
        attempt_close(attempt, OUTCOME_FAILED);
    }
}

static void conclude_publishing(struct attempt *attempt, const struct errand *errand,
                                const struct error *failure)
{
    TEXT_PUT(attempt->undelivered, "%s", failure ? failure->text : "");
    attempt->undeliverable = failure && !may_pass(failure);
    if (failure)
        return;
    bool complete = true;
    for (int i = 0; i < attempt->member_count; i++)
        complete &= attempt->members[i].published = errand->attempt->members[i].delivered;
    if (complete)
        attempt_close(attempt, NULL);
    else
        attempt->phase = PHASE_COLLECTING;
}

/* Tells the user, once for each cause. */
static void report(const struct errand *errand, bool pinning, const struct error *failure)
{
    const struct attempt *attempt = errand->attempt;
    if (!attempt || !errand->record)
        return;
    /* The figures of a full disk change from try to try. */
    if (*attempt->undelivered &&
        (text_after(failure->text, attempt->undelivered) || (pinning && may_pass(failure))))
        return;
    log_line("job %lld: %s", (long long)attempt->job_id, failure->text);
    if (!pinning)
        joblog_note(errand, "%s; the results are kept, and delivered once that is mended",
                    failure->text);
    else
        joblog_note(errand, "the job cannot start%s: %s", may_pass(failure) ? " yet" : "",
                    failure->text);
}

static void *run_chore(void *argument)
{
    AUTO_FREE struct chore *chore = argument;
    struct controller *controller = chore->controller;
    bool pinning = chore->phase == PHASE_PINNING;
    struct error error;
    AUTO(errand_release) struct errand errand = {0};
    bool failed = errand_open(&errand, controller, chore->key, &error) < 0 ||
                  (pinning ? pin_inputs(&errand, &error) : publish_results(&errand, &error)) < 0;
    if (failed)
        report(&errand, pinning, &error);

    HOLD(&controller->lock);
    struct error unsaved;
    struct attempt *attempt = attempt_find(controller, chore->key, &unsaved); /* busy ones stay */
    (pinning ? conclude_pinning : conclude_publishing)(attempt, &errand, failed ? &error : NULL);
    attempt->busy = false;
    attempt->retry_at =
        failed ? clock_seconds() + (RETRY_SECONDS << MIN(attempt->failed_chores, DOUBLINGS_MAX))
               : 0;
    attempt->failed_chores = failed ? attempt->failed_chores + 1 : 0;
    attempt_save(controller, attempt, &unsaved); /* if this fails, the reconciler tries again */
    return NULL;
}

void chores_start(struct controller *controller, struct attempt *attempt)
{
    if ((attempt->phase != PHASE_PINNING && attempt->phase != PHASE_PUBLISHING) || attempt->busy ||
        attempt->unsaved || clock_seconds() < attempt->retry_at)
        return;
    struct chore *chore = malloc(sizeof *chore);
    if (!chore)
        return;
    *chore = (struct chore){.controller = controller, .phase = (enum phase)attempt->phase};
    TEXT_PUT(chore->key, "%s", attempt->key);
    if (attempt->phase == PHASE_PUBLISHING && !attempt->ended)
        attempt->ended = time(NULL);
    attempt->busy = thread_start(run_chore, chore);
    if (!attempt->busy)
        free(chore);
}
