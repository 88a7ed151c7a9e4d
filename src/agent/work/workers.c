/* Gives each of an attempt's workers a thread for as long as it has tasks. */
#include <assert.h>
#include <errno.h>

#include "agent/work/tasks.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"

#define RETRY_SECONDS 0.5

struct assigned_worker {
    struct local_attempt *attempt;
    enum worker worker;
};

static int (*const tasks[])(struct work *work, struct error *error) = {
    [TASK_FETCH_AHEAD] = task_fetch_ahead,
    [TASK_STAGE] = task_stage,
    [TASK_SEAL] = task_seal,
    [TASK_FLUSH] = task_flush,
    [TASK_CLEAR] = task_clear,
    [TASK_SEND_LOG] = task_send_log,
    [TASK_SEND_HOME] = task_send_home,
    [TASK_SEND_PEER] = task_send_peer,
};

int post_part(struct local_attempt *attempt, enum local_event_kind kind, const struct part *part,
              struct error *error)
{
    return local_attempt_post(
        attempt, &(struct local_event){.kind = kind, .parts = part, .part_count = 1}, error);
}

/* False if there is none, and the worker has then let go of the attempt. */
static bool take_task(struct work *work, enum worker worker)
{
    struct local_attempt *attempt = work->attempt;
    struct worker_slot *slot = work->slot;
    json_object_put(work->details);
    HOLD(&attempt->agent->lock);
    work->task = slot->task = local_due_task(&attempt->state, worker, time(NULL));
    work->details = attempt->details ? json_copy(attempt->details) : NULL;
    slot->abandon = false;
    slot->progress.total = slot->progress.done = 0;
    slot->writing_since = worker == WORKER_FILES && slot->task.kind == TASK_SEAL ? time(NULL) : 0;
    slot->sampled_at = 0;
    slot->slow_samples = 0;
    slot->is_busy = slot->task.kind != TASK_NONE;
    attempt->users -= !slot->is_busy;
    pthread_cond_broadcast(&attempt->agent->changed);
    return slot->is_busy;
}

static void await_retry(const struct work *work)
{
    struct agent *agent = work->attempt->agent;
    double deadline = clock_seconds() + RETRY_SECONDS;
    HOLD(&agent->lock);
    while (!work->slot->abandon && thread_wait_until(&agent->changed, &agent->lock, deadline))
        ;
}

static void *run(void *argument)
{
    AUTO_FREE struct assigned_worker *assigned = argument;
    struct local_attempt *attempt = assigned->attempt;
    struct work work = {.attempt = attempt,
                        .slot = &attempt->workers[assigned->worker],
                        .erosd = agent_client(attempt->agent)};
    work.erosd.abandon = &work.slot->abandon;
    for (struct error error, last = {0}; take_task(&work, assigned->worker);) {
        if (tasks[work.task.kind](&work, &error) == 0 || work.slot->abandon)
            continue;
        if (work.task.kind == TASK_SEAL && error.code == ENOSPC)
            scratch_release_spare(attempt->agent->config.scratch_dir);
        error_prefix(&error, "attempt %s", attempt->key);
        log_changed(&last, &error);
        await_retry(&work);
    }
    json_object_put(work.details);
    work.erosd.on_bytes = NULL;
    work.erosd.abandon = NULL;
    client_release(&work.erosd);
    return NULL;
}

static void start(struct local_attempt *attempt, enum worker worker)
{
    struct assigned_worker *assigned = malloc(sizeof *assigned);
    if (!assigned)
        return;
    *assigned = (struct assigned_worker){attempt, worker};
    if (!thread_start(run, assigned)) {
        free(assigned); /* the reaper's next look tries again */
        return;
    }
    attempt->workers[worker].is_busy = true;
    attempt->users++;
}

void workers_direct(struct local_attempt *attempt)
{
    assert(thread_holds(&attempt->agent->lock));
    for (enum worker worker = 0; worker < WORKER_COUNT; worker++) {
        struct worker_slot *slot = &attempt->workers[worker];
        if (slot->is_busy && !local_task_is_wanted(&attempt->state, &slot->task))
            slot->abandon = true;
        if (!slot->is_busy && local_due_task(&attempt->state, worker, time(NULL)).kind != TASK_NONE)
            start(attempt, worker);
    }
}
