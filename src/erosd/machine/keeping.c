/* Which parts the catalogue takes in, which it has sent home, and when it lets them go. */
#include <string.h>
#include <sys/param.h>

#include "erosd/machine/orders.h"
#include "erosd/machine/rules.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

static bool has_expired(const struct attempt *attempt, const struct view *view)
{
    return attempt->phase == PHASE_CLOSED && view->now >= attempt->kept_until;
}

static bool needs_no_checkpoint(const struct attempt *attempt)
{
    return attempt->phase == PHASE_CLOSED && attempt->outcome == OUTCOME_COMPLETED &&
           attempt->is_delivered && !attempt->keeps_rest;
}

/* A node that was not heard to stop may have commits that the catalogue lacks. */
static bool may_have_unheard_commits(const struct attempt *attempt)
{
    if (!attempt->script_started)
        return attempt->number > 1;
    for (int i = 0; i < attempt->member_count; i++)
        if (attempt->members[i].phase < MEMBER_STOPPED)
            return true;
    return false;
}

bool keeping_is_over(const struct attempt *attempt, const struct view *view)
{
    return attempt->catalogue.count == 0 &&
           (has_expired(attempt, view) || needs_no_checkpoint(attempt) ||
            !may_have_unheard_commits(attempt));
}

static bool takes(const struct attempt *attempt, const struct part *part)
{
    switch (part->kind) {
    case PART_CHECKPOINT:
        /* That is one node's share, and nothing says what the others had. */
        if (part->round == ROUND_OF_OLD_UNSENT && attempt->member_count > 1)
            return false;
        return part->attempt >= attempt->fence;
    case PART_OUTPUTS:
        return part->attempt >= attempt->outputs_fence;
    case PART_REST:
        return attempt->keeps_rest && part->attempt == attempt->results_of;
    default:
        return part->kind == PART_LOG;
    }
}

/* erosd may not have heard of a commit before its node was lost. */
static void note_fenced_commit(struct attempt *attempt, const struct event *report)
{
    const struct part *newest = NULL;
    for (int i = 0; i < report->part_count; i++) {
        const struct part *part = &report->parts[i];
        if (part->kind == PART_CHECKPOINT && part->attempt < attempt->fence &&
            part->time > (newest ? newest->time : attempt->accounted_until))
            newest = part;
    }
    if (!newest || attempt->phase == PHASE_CLOSED)
        return;
    char span[QUANTITY_SIZE];
    int64_t seconds = MIN(newest->time - attempt->accounted_until, newest->seconds);
    note(attempt,
         "%s has a later checkpoint of attempt %lld, but the job has gone on without it: "
         "%s of work is left behind",
         report->node, (long long)newest->attempt, duration_text(span, MAX(seconds, 1)));
    attempt->accounted_until = newest->time;
}

static bool is_among(const struct part *part, const struct event *report)
{
    for (int i = 0; i < report->part_count; i++)
        if (part_equal(part, &report->parts[i]))
            return true;
    return false;
}

static bool exists(const struct listing *listing, const void *unused)
{
    (void)unused;
    return listing->is_home || listing->publication != UNPUBLISHED || listing_is_held(listing);
}

static void take_peers_news_of_log(struct attempt *attempt, const struct event *report)
{
    bool host_has_told_size = attempt->members[0].phase >= MEMBER_STOPPED;
    if (text_equal(attempt->log_carrier, report->node))
        *attempt->log_carrier = '\0';
    /* The log has said by now what it lacks, and that figure decides what a late file needs. */
    if (attempt->phase == PHASE_CLOSED && attempt_log_backlog(attempt) == 0)
        return;
    for (int i = 0; i < report->part_count; i++) {
        const struct part *part = &report->parts[i];
        if (part->attempt != attempt->number || text_equal(part->node, report->node))
            continue;
        if (part->kind == PART_LOG_COPY) {
            TEXT_PUT(attempt->log_carrier, "%s", report->node);
            attempt->log_bytes = MAX(attempt->log_bytes, part->bytes);
        } else if (part->kind == PART_OUTPUTS && part->rank == 0 && !host_has_told_size) {
            attempt->log_bytes = MAX(attempt->log_bytes, part->log_bytes);
        }
    }
}

/* Outputs that their node has listed anew go before a peer's copy, unless they are the worse. */
static bool replaces(const struct part *part, const struct listing *listing, const char *node)
{
    return part->kind == PART_OUTPUTS && text_equal(part->node, node) &&
           !part_equal(part, &listing->part) && !listing->is_home &&
           listing->publication == UNPUBLISHED && (part->is_clean || !listing->part.is_clean);
}

void keeping_note_holdings(struct attempt *attempt, const struct event *report)
{
    struct catalogue *catalogue = &attempt->catalogue;
    CATALOGUE_FOREACH (listing, catalogue)
        if (!is_among(&listing->part, report))
            listing_remove_holder(listing, report->node);
    catalogue_keep_if(catalogue, exists, NULL);
    for (int i = 0; i < report->part_count; i++) {
        const struct part *part = &report->parts[i];
        struct listing *listing = catalogue_find(catalogue, part);
        if (!listing && takes(attempt, part) && (listing = catalogue_add(catalogue, part)))
            listing->is_home = !*part->manifest;
        if (listing && replaces(part, listing, report->node)) {
            memset(listing->holders, 0, sizeof listing->holders);
            listing->part = *part;
            listing->is_home = !*part->manifest;
        }
        if (listing && part_equal(&listing->part, part))
            listing_add_holder(listing, report->node);
    }
    note_fenced_commit(attempt, report);
    take_peers_news_of_log(attempt, report);
}

static bool is_all_home(const struct catalogue *catalogue, const struct selection *checkpoint)
{
    for (int i = 0; i < catalogue->count; i++)
        if (checkpoint->needs[i] && !catalogue->items[i].is_home)
            return false;
    return true;
}

/*
 * One checkpoint is brought home at a time, and to its end. If each node sent its latest part,
 * those of a slow node and a fast one might never be of one round.
 */
static void choose_what_to_send(struct attempt *attempt, const struct view *view)
{
    struct catalogue *catalogue = &attempt->catalogue;
    bool is_under_way = false;
    bool is_stuck = false;
    CATALOGUE_FOREACH (listing, catalogue) {
        is_under_way |= listing->is_sending && !listing->is_home;
        is_stuck |= listing->is_sending && !listing_is_in_reach(listing, view);
    }
    if (is_under_way && !is_stuck)
        return;
    struct selection newest;
    struct selection previous;
    const struct selection *chosen = &newest;
    catalogue_newest(&newest, catalogue, listing_is_fit_to_start_from, view);
    if (attempt->phase == PHASE_CLOSED && is_all_home(catalogue, &newest)) {
        catalogue_previous(&previous, catalogue, &newest, listing_is_in_reach, view);
        chosen = &previous;
    }
    bool is_home = is_all_home(catalogue, chosen);
    for (int i = 0; i < catalogue->count; i++)
        catalogue->items[i].is_sending = chosen->needs[i] && !is_home;
}

struct tidying {
    const struct attempt *attempt;
    const struct view *view;
    bool has_committed; /* the attempt that runs has a checkpoint of its own */
};

static bool is_of_use(const struct listing *listing, const void *context)
{
    const struct tidying *tidying = context;
    const struct attempt *attempt = tidying->attempt;
    if (!exists(listing, NULL) || has_expired(attempt, tidying->view))
        return false;
    if (listing->part.kind == PART_CHECKPOINT)
        return !needs_no_checkpoint(attempt) && !(listing->is_suspect && tidying->has_committed);
    if (listing->part.kind != PART_OUTPUTS || attempt->phase != PHASE_CLOSED)
        return true;
    return listing_is_undelivered(listing) || rest_is_awaited(attempt, listing);
}

void keeping_tidy(struct attempt *attempt, const struct view *view)
{
    struct catalogue *catalogue = &attempt->catalogue;
    struct selection newest;
    catalogue_newest(&newest, catalogue, listing_is_any, NULL);
    struct tidying tidying = {attempt, view,
                              newest.newest && newest.newest->part.attempt == attempt->number};
    /* The record of a job that is over keeps the time, also when the checkpoint has gone. */
    if (attempt->phase != PHASE_CLOSED || newest.newest)
        attempt->checkpoint_time = newest.newest ? newest.newest->part.time : 0;
    catalogue_keep_if(catalogue, is_of_use, &tidying);
    choose_what_to_send(attempt, view);
    catalogue_prune(catalogue, !tidying.has_committed, listing_is_in_reach, view);
}

void keeping_retire(struct attempt *attempt, int64_t now)
{
    if (attempt->outcome == OUTCOME_NONE)
        attempt->outcome = OUTCOME_INTERRUPTED;
    if (!attempt->ended)
        attempt->ended = now;
    attempt_enter(attempt, PHASE_RETIRED);
    attempt->catalogue.count = 0;
    *attempt->notes = '\0';
}
