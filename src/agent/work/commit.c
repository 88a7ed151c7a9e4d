#include "agent/work/commit.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "agent/work/attempt_layout.h"
#include "agent/work/disk_watch.h"
#include "agent/work/log.h"
#include "agent/work/tasks.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/checkpoint.h"

#define RETRY_SECONDS 0.25
/* A node that is gone gets its attempt stopped well before this. One that is not may be cut off. */
#define MEMBER_PATIENCE_SECONDS 600

/* A commit's hold on the attempt: on its checkpoint folder, and on the store's newest blobs. */
struct commit {
    struct local_attempt *attempt;
    struct part part;
    int64_t whole_round;
    int64_t member_count;
    char base[DIGEST_SIZE];
    bool is_unchanged;
    bool is_unasked;
};

static int commit_begin(struct commit *commit, struct local_attempt *attempt, struct error *error)
{
    struct agent *agent = attempt->agent;
    assert(!thread_holds(&attempt->watching) && !thread_holds(&attempt->posting));
    assert(!thread_holds(&agent->lock));
    mutex_lock(&attempt->committing);
    HOLD(&agent->lock);
    const struct local_state *state = &attempt->state;
    commit->attempt = attempt;
    commit->part =
        local_new_part(state, PART_CHECKPOINT, attempt->number, agent->node->name, time(NULL));
    commit->whole_round = state->whole_round;
    commit->member_count = state->assignment.member_count;
    TEXT_PUT(commit->base, "%s", attempt->base);
    attempt->committing_since = time(NULL);
    if (!local_may_commit(state))
        return fail_code(error, ESTALE, "this attempt is over");
    if (attempt->filling.has_lost_files)
        return fail_code(error, ESTALE, SCRATCH_FULL_REASON);
    if (commit->member_count == 0)
        return fail_code(error, EAGAIN, "erosd has not answered since the agent was upgraded");
    return 0;
}

static void commit_end(struct commit *commit)
{
    struct local_attempt *attempt = commit->attempt;
    {
        HOLD(&attempt->agent->lock);
        attempt->committing_since = 0;
        attempt->agent->is_sweep_due = true; /* one that has failed leaves blobs behind */
        pthread_cond_broadcast(&attempt->agent->changed);
    }
    mutex_unlock(&attempt->committing);
}

/* Rounds and steps are numbered by this clock, which a restart of the agent does not set back. */
static int64_t number_after(int64_t last)
{
    return MAX((int64_t)(clock_seconds() * 1e6), last + 1);
}

static int capture_once(struct commit *commit, struct error *error)
{
    struct local_attempt *attempt = commit->attempt;
    const char *store = attempt->agent->store;
    AUTO_LAYOUT struct attempt_layout layout = {0};
    AUTO_MANIFEST struct manifest base = {0};
    AUTO_MANIFEST struct manifest files = {0};
    /* Only a merge needs to know what has changed. */
    if ((commit->member_count > 1 && blobs_load_manifest(store, commit->base, &base, error) < 0) ||
        attempt_layout_open(&layout, attempt, error) < 0 ||
        layout_capture(&layout.layout, &base, store, &files, error) < 0)
        return -1;
    /* A checkpoint without a note tells the next attempt that the job commits for itself. */
    if (commit->is_unasked && !files.note && !(files.note = strdup("[]")))
        return fail_memory(error);
    commit->is_unchanged = checkpoint_is_unchanged(&files, &base);
    commit->part.bytes = manifest_bytes(&files);
    log_flush(attempt);
    return blobs_add_manifest(store, &files, commit->part.manifest, error);
}

/* A commit does not fail for what another job has done to the disk. */
static bool may_try_again(struct local_attempt *attempt, const struct error *error)
{
    return error->code == ENOSPC && disk_room_is_coming(attempt, true);
}

static int capture(struct commit *commit, struct error *error)
{
    assert(thread_holds(&commit->attempt->committing));
    while (capture_once(commit, error) < 0)
        if (!may_try_again(commit->attempt, error))
            return -1;
    return 0;
}

static int post_made(const struct commit *commit, struct error *error)
{
    while (post_part(commit->attempt, LOCAL_EVENT_MADE, &commit->part, error) < 0)
        if (!may_try_again(commit->attempt, error))
            return -1;
    return 0;
}

/* Another node's part in a round, for which a thread of its own asks. */
struct call {
    const struct commit *commit;
    const json_object *member;
    pthread_t thread;
    bool has_thread;
    bool has_part;
    int status;
    struct error error;
};

static void *call_member(void *argument)
{
    struct call *call = argument;
    struct local_attempt *attempt = call->commit->attempt;
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/attempts/%s/rounds", attempt->key);
    AUTO_JSON json_object *message = json_object_new_object();
    json_set_integer(message, "round", call->commit->part.round);
    json_set_integer(message, "whole_round", call->commit->whole_round);
    AUTO(client_release)
    struct client client = agent_peer_client(attempt->agent, json_text(call->member, "address"));
    client.timeout = NO_TIMEOUT;
    client.abandon = &attempt->is_cut_off;
    for (double deadline = clock_seconds() + MEMBER_PATIENCE_SECONDS;; clock_sleep(RETRY_SECONDS)) {
        AUTO_JSON json_object *reply = client_post(&client, route, message, &call->error);
        call->status = reply ? 0 : -1;
        call->has_part = json_flag(reply, "has_part");
        if (reply || call->error.code != EAGAIN || attempt->is_cut_off ||
            clock_seconds() > deadline)
            return NULL;
    }
}

/* The batch host's own part comes last, so that it vouches for a whole round. */
static int commit_round(struct commit *commit, struct error *error)
{
    AUTO_JSON json_object *details = local_attempt_details(commit->attempt);
    struct call *calls = calloc((size_t)commit->member_count, sizeof *calls);
    if (!calls)
        return fail_memory(error);
    const struct call *end = calls + commit->member_count;
    commit->part.round = number_after(commit->part.round);
    commit->part.siblings = 1;
    for (struct call *call = calls + 1; call < end; call++) {
        call->commit = commit;
        call->member = json_at(json_child(details, "members"), (size_t)(call - calls));
        call->has_thread = pthread_create(&call->thread, NULL, call_member, call) == 0;
    }
    int status = capture(commit, error);
    for (struct call *call = calls + 1; call < end; call++) {
        if (call->has_thread)
            pthread_join(call->thread, NULL);
        else
            call_member(call);
        commit->part.siblings += call->has_part;
        if (call->status < 0 && status == 0)
            status = fail(error, "%s: %s", json_text(call->member, "name"), call->error.text);
    }
    free(calls);
    return status;
}

static void note_own_commit(struct local_attempt *attempt)
{
    HOLD(&attempt->agent->lock);
    attempt->commits_itself = true;
}

/* Gives the part that it has made. */
static int commit_here(struct local_attempt *attempt, bool is_from_task, struct part *part,
                       struct error *error)
{
    AUTO(commit_end) struct commit commit = {0};
    if (commit_begin(&commit, attempt, error) < 0)
        return -1;
    note_own_commit(attempt);
    bool is_step = commit.member_count > 1 && (is_from_task || commit.part.rank > 0);
    if (is_step)
        commit.part.step = number_after(0);
    if ((is_step ? capture(&commit, error) : commit_round(&commit, error)) < 0 ||
        post_made(&commit, error) < 0) {
        error->code = EINVAL; /* trying again would not help */
        return -1;
    }
    *part = commit.part;
    return 0;
}

/* A second copy would displace the checkpoint before it. */
static bool repeats_last_commit(const struct commit *commit)
{
    const struct local_state *state = &commit->attempt->state;
    HOLD(&commit->attempt->agent->lock);
    for (const struct copy *copy = state->copies; copy < state->copies + state->copy_count; copy++)
        if (copy->part.kind == PART_CHECKPOINT)
            return commit->member_count == 1 &&
                   text_equal(copy->part.manifest, commit->part.manifest);
    return false;
}

int commit_for_job(struct local_attempt *attempt, commit_guard_t *guard, void *context,
                   struct error *error)
{
    AUTO(commit_end) struct commit commit = {.is_unasked = true};
    if (commit_begin(&commit, attempt, error) < 0)
        return -1;
    int status = commit_round(&commit, error);
    /* A copy may fail just because its files have changed. */
    if (!guard(context))
        return 0;
    if (status < 0 || (!repeats_last_commit(&commit) && post_made(&commit, error) < 0))
        return -1;
    return 1;
}

static bool is_home(const struct order *order, const struct part *part)
{
    return order->home_round > part->round ||
           (order->home_round == part->round && order->home_step >= part->step);
}

static int await_home(struct local_attempt *attempt, const struct part *part, struct error *error)
{
    HOLD(&attempt->agent->lock);
    while (!is_home(&attempt->state.order, part)) {
        if (attempt->state.phase >= LOCAL_STOPPED || attempt->state.order.action == ACTION_KILL)
            return fail_code(error, ESTALE, "this attempt is over");
        pthread_cond_wait(&attempt->agent->changed, &attempt->agent->lock);
    }
    return 0;
}

int handle_commit(void *context, struct request *request, struct error *error)
{
    AUTO_LOCAL_ATTEMPT struct local_attempt *attempt = local_attempt_find_for_user(
        context, json_text(request->json, "attempt"), request->sender, error);
    struct part part;
    if (!attempt || commit_here(attempt, json_flag(request->json, "from_task"), &part, error) < 0)
        return -1;
    return json_flag(request->json, "wait") ? await_home(attempt, &part, error) : 0;
}

int handle_round(void *context, struct request *request, struct error *error)
{
    AUTO_LOCAL_ATTEMPT struct local_attempt *attempt =
        local_attempt_find(context, request->arguments[0], error);
    if (!attempt)
        return -1;
    AUTO(commit_end) struct commit commit = {0};
    if (commit_begin(&commit, attempt, error) < 0)
        return -1;
    struct local_event round = {.kind = LOCAL_EVENT_ROUND,
                                .round = json_integer(request->json, "round"),
                                .whole_round = json_integer(request->json, "whole_round")};
    /* The batch host asks again if the reply was lost. */
    bool is_repeat = round.round == commit.part.round;
    commit.part.round = round.round;
    if ((!is_repeat && local_attempt_post(attempt, &round, error) < 0) ||
        capture(&commit, error) < 0 || (!commit.is_unchanged && post_made(&commit, error) < 0)) {
        error->code = EINVAL;
        return -1;
    }
    json_set_flag(request->reply, "has_part", !commit.is_unchanged);
    return 0;
}
