#include "erosd/machine/orders.h"

#include <sys/wait.h>
#include <sysexits.h>

#include "erosd/machine/rules.h"
#include "lib/base/text.h"

static enum action action_for(const struct attempt *attempt, int64_t number, const char *node)
{
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        if (listing->part.attempt == number && text_equal(listing->part.node, node) &&
            rest_is_awaited(attempt, listing))
            return ACTION_KEEP_REST;
    if (number < attempt->fence)
        return ACTION_KILL;
    bool has_run = number != attempt->number || attempt->script_started;
    if (is_delivering(attempt) && number == attempt->results_of && has_run)
        return ACTION_COLLECT;
    if (number != attempt->number)
        return ACTION_RELEASE;
    switch (attempt->phase) {
    case PHASE_PINNING:
        return ACTION_FETCH;
    case PHASE_STAGING:
        return ACTION_STAGE;
    case PHASE_RUNNING:
        return ACTION_RUN;
    case PHASE_STOPPING:
        return ACTION_STOP;
    default:
        return ACTION_RELEASE;
    }
}

/* One that said goodbye has stopped first, and leaves its fellows their StopTimeout. */
static bool has_lost_member(const struct attempt *attempt, const struct view *view)
{
    for (int i = 0; attempt->phase > PHASE_RUNNING && i < attempt->member_count; i++) {
        const struct member *member = &attempt->members[i];
        if (member->phase < MEMBER_STOPPED && node_loss(view, member->name, member->boot_id))
            return true;
    }
    return false;
}

static void tell_what_is_home(struct order *order, const struct attempt *attempt, int64_t number,
                              const char *node)
{
    struct selection home;
    catalogue_newest(&home, &attempt->catalogue, listing_is_home, NULL);
    if (!home.newest || home.newest->part.attempt != number)
        return;
    order->home_round = home.round;
    for (int i = 0; i < attempt->catalogue.count; i++) {
        const struct part *part = &attempt->catalogue.items[i].part;
        if (home.has[i] && text_equal(part->node, node)) {
            order->home_round = part->round;
            order->home_step = part->step;
        }
    }
}

struct order attempt_order(const struct attempt *attempt, int64_t number, const char *node,
                           const struct view *view)
{
    struct order order = {.action = action_for(attempt, number, node)};
    tell_what_is_home(&order, attempt, number, node);
    if (number != attempt->number)
        return order;
    order.staging = attempt->staging;
    order.has_foreseen = *attempt->foreseen;
    order.has_lost_member = has_lost_member(attempt, view);
    order.is_signalled =
        attempt->phase > PHASE_RUNNING && view->standing != STANDING_UNKNOWN && view->is_completing;
    return order;
}

/* Results go before checkpoints, which a job that completes never needs. */
static bool is_wanted_home(const struct attempt *attempt, const struct listing *listing,
                           const struct view *view)
{
    if (listing->part.kind == PART_OUTPUTS)
        return attempt->phase == PHASE_CLOSED ||
               (is_delivering(attempt) && listing->part.attempt == attempt->results_of);
    if (listing->part.kind != PART_CHECKPOINT)
        return true;
    CATALOGUE_FOREACH (other, &attempt->catalogue)
        if (other->part.kind == PART_OUTPUTS && is_delivering(attempt) && !other->is_home &&
            other->part.attempt == attempt->results_of && listing_is_in_reach(other, view))
            return false;
    return listing->is_sending;
}

/* A part's own node sends it while it can, and then a peer. */
static const char *sender_of(const struct listing *listing, const struct view *view)
{
    const char *maker = listing->part.node;
    if (listing_is_held_by(listing, maker) && node_is_present(view, maker))
        return maker;
    for (int i = 0; i < HOLDERS_A_PART; i++)
        if (node_is_present(view, listing->holders[i]))
            return listing->holders[i];
    return "";
}

/* The newest checkpoint stays on its nodes, for a quick restart and in case ours should rot. */
static bool is_wanted_on_nodes(const struct attempt *attempt, const struct listing *listing)
{
    if (listing->part.kind == PART_OUTPUTS || listing->part.kind == PART_REST)
        return attempt->phase != PHASE_CLOSED || rest_is_awaited(attempt, listing);
    if (listing->part.kind != PART_CHECKPOINT || attempt->phase == PHASE_CLOSED)
        return false;
    struct selection newest;
    catalogue_newest(&newest, &attempt->catalogue, listing_is_any, NULL);
    return newest.needs[listing - attempt->catalogue.items] ||
           (listing->is_start && attempt->phase <= PHASE_STAGING);
}

static enum wish wish_for_log_copy(const struct attempt *attempt, const struct part *part,
                                   const char *node, const struct view *view)
{
    bool is_current = part->attempt == attempt->number;
    if (is_current && attempt_log_backlog(attempt) == 0)
        return WISH_DROP;
    bool host_sends =
        is_current && attempt->members[0].phase != MEMBER_GONE && node_is_present(view, part->node);
    return host_sends || text_equal(part->node, node) ? WISH_KEEP : WISH_SEND;
}

enum wish attempt_wish(const struct attempt *attempt, const struct part *part, const char *node,
                       const struct view *view)
{
    if (part->kind == PART_LOG_COPY)
        return wish_for_log_copy(attempt, part, node, view);
    const struct listing *listing = catalogue_find(&attempt->catalogue, part);
    /* A node lists its files only once, so it keeps them in case the version in use is lost. */
    if (listing && !part_equal(&listing->part, part) && text_equal(part->node, node))
        return attempt->phase == PHASE_CLOSED ? WISH_DROP : WISH_KEEP;
    if (!listing || !part_equal(&listing->part, part) || !listing_is_held_by(listing, node))
        return WISH_DROP;
    if (listing->is_home || listing->publication == PUBLISHED)
        return is_wanted_on_nodes(attempt, listing) ? WISH_HOME : WISH_DROP;
    if (is_wanted_home(attempt, listing, view) && text_equal(sender_of(listing, view), node))
        return WISH_SEND;
    return WISH_KEEP;
}

bool attempt_invites(const struct attempt *attempt, const char *node)
{
    return attempt->phase <= PHASE_STAGING && attempt_member(attempt, node);
}

bool attempt_involves(const struct attempt *attempt, const char *node)
{
    const struct member *member = attempt_member(attempt, node);
    if (member && member->phase != MEMBER_GONE && attempt->phase != PHASE_CLOSED)
        return true;
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        if (listing_is_held_by(listing, node))
            return true;
    return text_equal(attempt->log_carrier, node);
}

static bool is_blocked_for_good(const struct attempt *attempt)
{
    return attempt->obstacle == OBSTACLE_LASTING && attempt->phase >= PHASE_PUBLISHING;
}

/* The job need not wait for results that may never come, or never be written. */
static bool job_may_end(const struct attempt *attempt)
{
    if (attempt->phase == PHASE_COLLECTING)
        return attempt->ending == ENDING_FORCED && attempt->waiting_since;
    return attempt->phase == PHASE_CLOSED || is_blocked_for_good(attempt);
}

enum launch_verdict attempt_verdict(const struct attempt *attempt, bool is_terminated,
                                    int64_t *wait_status)
{
    *wait_status = attempt->wait_status;
    if (is_blocked_for_good(attempt) && *wait_status == 0)
        *wait_status = W_EXITCODE(EX_IOERR, 0);
    /* Slurm takes a launcher's end for the job's, and would cancel a job that it has requeued. */
    if (attempt->standing == STANDING_REQUEUED)
        return is_terminated && attempt->phase > PHASE_STOPPING ? LAUNCH_EXIT : LAUNCH_WAIT;
    if (attempt->outcome == OUTCOME_INTERRUPTED)
        return is_terminated && attempt->standing != STANDING_CURRENT ? LAUNCH_EXIT : LAUNCH_WAIT;
    if (*attempt->notes)
        return LAUNCH_WAIT;
    if (attempt->phase == PHASE_RUNNING)
        return LAUNCH_RUN;
    return job_may_end(attempt) ? LAUNCH_EXIT : LAUNCH_WAIT;
}

bool attempt_awaits_results(const struct attempt *attempt)
{
    return is_delivering(attempt) && attempt->owes_exit && attempt->standing < STANDING_ENDED &&
           !job_may_end(attempt);
}

bool listing_is_undelivered(const struct listing *listing)
{
    return listing->part.kind != PART_CHECKPOINT && listing->publication != PUBLISHED &&
           *listing->part.manifest;
}
