#include "erosd/attempts/supervise.h"

#include <sys/wait.h>
#include <sysexits.h>

#include "erosd/attempts/move.h"
#include "erosd/attempts/peers.h"
#include "erosd/attempts/post.h"
#include "erosd/attempts/unclaimed.h"
#include "erosd/power/requeue.h"
#include "erosd/power/wake.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define REQUESTS_AT_ONCE 64
/* A job needs a peer once its commits are slow to get home, or it has much work to lose. */
#define SLOW_COMMIT_SECONDS 3
#define LONG_RUN_SECONDS 120

/* What Slurm is to be asked once no lock is held. The next round finds those that did not fit. */
struct slurm_requests {
    struct slurm_request {
        uint32_t job_id;
        enum remedy remedy;
        uint32_t wait_status; /* for REMEDY_END */
    } items[REQUESTS_AT_ONCE];
    int count;
};

/* Thousands may be kept, and nothing but their time runs out. */
static bool is_at_rest(const struct attempt *attempt)
{
    if (attempt->phase != PHASE_CLOSED || attempt->standing != STANDING_FORGOTTEN ||
        time(NULL) >= attempt->kept_until || *attempt->notes || attempt->catalogue.count == 0)
        return false;
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        if (!listing->is_home)
            return false;
    return true;
}

static void seek_peers(struct controller *controller, const struct attempt *attempt, int64_t now)
{
    bool needs_peer = now - attempt->script_started >= LONG_RUN_SECONDS;
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        needs_peer |= listing->is_sending && now - listing->part.time >= SLOW_COMMIT_SECONDS;
    for (int i = 0; needs_peer && i < attempt->member_count; i++) {
        const struct node *node = node_find(controller, attempt->members[i].name);
        if (node)
            peer_seek(controller, node);
    }
}

static void wake_holder(struct controller *controller, const struct attempt *attempt,
                        const struct view *view)
{
    const char *name = attempt_node_away_with_results(attempt, view);
    struct node *node = name ? node_find(controller, name) : NULL;
    struct error not_now;
    if (node && attempt->ending == ENDING_FINISHED && node->wake.phase == WAKE_IDLE &&
        wake_check(controller, node, false, &not_now) == 0)
        wake_begin(controller, node);
}

static void name_work_holders(struct job *job, const struct attempt *attempt,
                              const struct view *view)
{
    struct selection checkpoint;
    catalogue_newest(&checkpoint, &attempt->catalogue, listing_is_fit_to_start_from, view);
    *job->work_holders = '\0';
    for (int i = 0; checkpoint.newest && i < HOLDERS_A_PART; i++) {
        const char *holder = checkpoint.newest->holders[i];
        if (*holder)
            TEXT_APPEND(job->work_holders, "%s%s", *job->work_holders ? "," : "", holder);
    }
}

/* What the rest of the round is to do for the attempt's sake. */
static void prepare_round(struct controller *controller, const struct attempt *attempt)
{
    struct attempt_view seen;
    HOLD(&controller->lock);
    const struct view *view = attempt_view(&seen, controller, attempt);
    if (attempt->phase == PHASE_RUNNING)
        seek_peers(controller, attempt, view->now);
    wake_holder(controller, attempt, view);
    struct job *job = seen.job ? queue_find(&controller->queue, attempt->job_id) : NULL;
    if (!job)
        return;
    job->awaits_results = attempt_awaits_results(attempt);
    name_work_holders(job, attempt, view);
}

static bool should_interrupt(struct controller *controller, const struct attempt *attempt,
                             char reason[REASON_SIZE])
{
    struct attempt_view seen;
    HOLD(&controller->lock);
    if (attempt->phase > PHASE_RUNNING ||
        attempt_view(&seen, controller, attempt)->standing != STANDING_CURRENT)
        return false;
    if (attempt->phase < PHASE_RUNNING)
        return has_crowded_card(controller, attempt, seen.job, reason);
    if (seen.job->has_lost_step && seen.job->info->requeue) {
        text_put(reason, REASON_SIZE, "Slurm's answer to srun was lost");
        return true;
    }
    return can_move_up(controller, attempt, seen.job, reason);
}

static void add_request(struct slurm_requests *requests, int64_t job_id, enum remedy remedy,
                        uint32_t wait_status)
{
    if (remedy != REMEDY_NONE && requests->count < REQUESTS_AT_ONCE)
        requests->items[requests->count++] =
            (struct slurm_request){(uint32_t)job_id, remedy, wait_status};
}

/* With NO_VAL, Slurm shows the job as cancelled. */
static uint32_t status_for_slurm(const struct attempt *attempt)
{
    int64_t wait_status;
    attempt_verdict(attempt, false, &wait_status);
    if (attempt->outcome == OUTCOME_CANCELLED || wait_status == NO_STATUS)
        return NO_VAL;
    return (uint32_t)wait_status;
}

static int supervise(struct controller *controller, struct attempt *attempt,
                     struct slurm_requests *requests, struct error *error)
{
    char reason[REASON_SIZE];
    struct event event = {.kind = EVENT_LOOK, .text = reason};
    if (attempt->has_successor)
        event.kind = EVENT_NEXT_BEGUN;
    else if (should_interrupt(controller, attempt, reason))
        event.kind = EVENT_INTERRUPT;
    int effects = attempt_post(controller, attempt, &event, error);
    if (effects < 0)
        return -1;
    if (effects & EFFECT_END_JOB)
        add_request(requests, attempt->job_id, REMEDY_END, status_for_slurm(attempt));
    else if (effects & EFFECT_REQUEUE)
        add_request(requests, attempt->job_id, REMEDY_REQUEUE, 0);
    if (attempt->phase != PHASE_RETIRED)
        prepare_round(controller, attempt);
    return 0;
}

static void forget_retired(struct controller *controller)
{
    HOLD(&controller->lock);
    for (struct attempt **link = &controller->attempts, *attempt; (attempt = *link);) {
        if (attempt->phase != PHASE_RETIRED) {
            link = &attempt->next;
            continue;
        }
        *link = attempt->next;
        attempt_release(&attempt);
    }
}

static void review_claims(struct controller *controller, struct slurm_requests *requests)
{
    HOLD(&controller->lock);
    LIST_FOREACH (attempt, controller->attempts)
        if (attempt_is_live(attempt) && attempt->standing != STANDING_FORGOTTEN)
            claim_for_attempt(controller, attempt);
    for (size_t i = 0; i < controller->queue.count; i++) {
        struct job *job = &controller->queue.jobs[i];
        enum remedy remedy = remedy_for(controller, job);
        job->claim.is_revived |= remedy == REMEDY_REVIVE;
        add_request(requests, job->info->job_id, remedy, W_EXITCODE(EX_OSERR, 0));
    }
}

static int review(struct controller *controller, struct slurm_requests *requests,
                  struct error *error)
{
    int status = 0;
    HOLD(&controller->posting);
    LIST_FOREACH (attempt, controller->attempts)
        if (attempt->phase != PHASE_RETIRED && !is_at_rest(attempt))
            status |= supervise(controller, attempt, requests, error);
    review_claims(controller, requests);
    forget_retired(controller);
    return status;
}

static int release_job(const struct controller *controller, uint32_t job_id, struct error *error)
{
    if (job_release(queue_find(&controller->queue, job_id)->info, error) < 0)
        return -1;
    log_line("job %u: Slurm held it for its nodes' resets, and it is released", job_id);
    return 0;
}

static int ask_slurm(const struct controller *controller, const struct slurm_request *request,
                     struct error *error)
{
    assert(controller_is_unlocked(controller));
    if (request->remedy == REMEDY_RELEASE)
        return release_job(controller, request->job_id, error);
    if (request->remedy != REMEDY_END) {
        const struct job *job = queue_find(&controller->queue, request->job_id);
        bool is_moot = !job || (request->remedy == REMEDY_REQUEUE && job_has_ended(job->info));
        return is_moot ? 0 : requeue_job(job->info, error);
    }
    if (complete_job(request->job_id, request->wait_status) != SLURM_SUCCESS)
        return fail_slurm(error, "end a job");
    log_line("job %u: Slurm has missed its end, and is told of it", request->job_id);
    return 0;
}

int supervise_attempts(struct controller *controller, struct error *error)
{
    struct slurm_requests requests = {0};
    int status = review(controller, &requests, error);
    for (int i = 0; i < requests.count; i++)
        status |= ask_slurm(controller, &requests.items[i], error);
    HOLD(&controller->lock);
    controller->has_work |= requests.count > 0 && status == 0;
    return status;
}
