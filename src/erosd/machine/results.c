/*
 * From the end of a script to the end of its job. The results of a script that has finished are
 * waited for, also across a requeue, and are published only when all are home. Those of a job that
 * cannot run again are published as they come.
 */
#include <sys/param.h>
#include <sys/wait.h>
#include <sysexits.h>

#include "erosd/machine/orders.h"
#include "erosd/machine/rules.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

#define SOON_SECONDS 300     /* a script that fails within them may have met a bad checkpoint */
#define OUTAGE_SECONDS 30    /* after an outage's end, in which a call may yet be found lost */
#define RECONNECT_SECONDS 10 /* after a restart, in which a node that is there may not be heard */

/* Where the nodes' outputs are. */
struct whereabouts {
    int unreported; /* on a node that is present */
    int on_their_way;
    int unpublished;    /* and home */
    const char *away;   /* a node that has some, and is not present */
    const char *spoilt; /* a node whose outputs are lost, or are not those of a finished script */
    bool is_incomplete;
};

void results_begin(struct attempt *attempt, enum ending ending, enum outcome outcome)
{
    attempt_enter(attempt, PHASE_COLLECTING);
    attempt->ending = ending;
    attempt->outcome = outcome;
    attempt->waiting_since = 0;
    if (!attempt->results_of)
        attempt->results_of = attempt->number;
}

/* A peer may report outputs, and go, before their own node has reported them. */
static void locate_listed(struct whereabouts *where, const struct listing *outputs,
                          bool maker_will_report, const struct view *view)
{
    if (!outputs->part.is_clean)
        where->spoilt = outputs->part.node;
    where->is_incomplete |= outputs->part.is_incomplete;
    if (outputs->publication == PUBLISHED)
        return;
    if (outputs->is_home)
        where->unpublished++;
    else if (listing_is_in_reach(outputs, view))
        where->on_their_way++;
    else if (maker_will_report)
        where->unreported++;
    else
        where->away = outputs->part.node;
}

static struct whereabouts locate_own(const struct attempt *attempt, const struct view *view)
{
    struct whereabouts where = {0};
    for (int rank = 0; attempt->script_started && rank < attempt->member_count; rank++) {
        const struct member *member = &attempt->members[rank];
        const struct listing *outputs =
            catalogue_find_kind(&attempt->catalogue, PART_OUTPUTS, attempt->number, rank);
        bool will_report = member->phase != MEMBER_GONE && node_is_present(view, member->name);
        if (outputs)
            locate_listed(&where, outputs, will_report, view);
        else if (member->phase == MEMBER_GONE)
            where.spoilt = member->name;
        else if (will_report)
            where.unreported++;
        else
            where.away = member->name;
    }
    return where;
}

/* Of an earlier attempt, only the catalogue is left to go by. */
static struct whereabouts locate_by_catalogue(const struct attempt *attempt, int64_t number,
                                              const struct view *view)
{
    struct whereabouts where = {0};
    const struct catalogue *catalogue = &attempt->catalogue;
    const struct listing *host = catalogue_find_kind(catalogue, PART_OUTPUTS, number, 0);
    for (int rank = 0; rank < (host ? host->part.siblings : 1); rank++) {
        const struct listing *outputs = catalogue_find_kind(catalogue, PART_OUTPUTS, number, rank);
        if (outputs)
            locate_listed(&where, outputs, false, view);
        else
            where.spoilt = "a node";
    }
    return where;
}

static struct whereabouts locate(const struct attempt *attempt, const struct view *view)
{
    if (attempt->results_of == attempt->number)
        return locate_own(attempt, view);
    return locate_by_catalogue(attempt, attempt->results_of, view);
}

const char *attempt_node_away_with_results(const struct attempt *attempt, const struct view *view)
{
    return attempt->phase == PHASE_COLLECTING ? locate(attempt, view).away : NULL;
}

bool attempt_has_all_results(const struct attempt *attempt, const struct view *view)
{
    struct whereabouts where = locate(attempt, view);
    return !where.away && !where.unreported && !where.on_their_way;
}

/* A node may come back with the results of a script that erosd took for interrupted. */
void results_adopt(struct attempt *attempt, const struct view *view)
{
    bool is_before_script = attempt->phase <= PHASE_STAGING;
    bool is_interrupted = attempt->phase == PHASE_STOPPING || attempt->phase == PHASE_REQUEUED;
    if ((!is_before_script && !is_interrupted) || attempt->standing >= STANDING_ENDED)
        return;
    CATALOGUE_FOREACH (listing, &attempt->catalogue) {
        const struct part *part = &listing->part;
        if (part->kind != PART_OUTPUTS || part->rank != 0 || part->wait_status != 0 ||
            part->attempt < attempt->outputs_fence)
            continue;
        struct whereabouts where = locate_by_catalogue(attempt, part->attempt, view);
        if (where.spoilt || where.away)
            continue;
        if (part->attempt != attempt->number)
            note(attempt, "attempt %lld had finished, so its results are delivered instead",
                 (long long)part->attempt);
        attempt->results_of = part->attempt;
        attempt->wait_status = 0;
        attempt->script_ended = part->time;
        attempt->ended = 0;
        attempt->obstacle = OBSTACLE_NONE;
        attempt->owes_exit = true;
        *attempt->reason = '\0';
        results_begin(attempt, ENDING_FINISHED, OUTCOME_COMPLETED);
        return;
    }
}

/* True if the attempt is interrupted, so that the next tries the checkpoint before its own. */
static bool fall_back(struct attempt *attempt, const struct view *view)
{
    int64_t seconds = attempt->script_ended - attempt->script_started;
    if (attempt->wait_status == 0 || seconds > SOON_SECONDS || !view->may_requeue)
        return false;
    CATALOGUE_FOREACH (listing, &attempt->catalogue) {
        bool is_own_commit =
            listing->part.kind == PART_CHECKPOINT && listing->part.attempt == attempt->number;
        if (listing->is_suspect || is_own_commit)
            return false;
    }
    struct selection start;
    struct selection before;
    catalogue_start(&start, &attempt->catalogue);
    catalogue_previous(&before, &attempt->catalogue, &start, listing_is_in_reach, view);
    if (!before.newest)
        return false;
    for (int i = 0; i < attempt->catalogue.count; i++)
        attempt->catalogue.items[i].is_suspect = start.has[i] && !before.needs[i];
    char span[QUANTITY_SIZE];
    stop_begin(attempt, view->now,
               "the script failed %s after it resumed, so the checkpoint before is tried",
               duration_text(span, MAX(seconds, 1)));
    return true;
}

/* An srun fails if slurmctld goes away under it. True if the attempt is interrupted for that. */
static bool excuse_for_outage(struct attempt *attempt, const struct view *view)
{
    if (!view->may_requeue || view->slurm_started_at == attempt->slurm_started_at ||
        attempt->script_ended > view->slurm_started_at + OUTAGE_SECONDS)
        return false;
    stop_begin(attempt, view->now,
               "the script failed as slurmctld restarted, so it is tried again");
    return true;
}

static bool ended_during(const struct attempt *attempt, struct cut cut)
{
    if (!cut.began || attempt->script_ended < cut.began)
        return false;
    return !cut.ended || (cut.ended > attempt->script_started &&
                          attempt->script_ended <= cut.ended + OUTAGE_SECONDS);
}

/*
 * An srun also fails if a node is cut off. True if the attempt is interrupted for that. It never is
 * twice in a row, since a script may itself be what silences its node.
 */
static bool excuse_for_cut(struct attempt *attempt, const struct view *view)
{
    if (!view->may_requeue ||
        (attempt->cut_off_attempt && attempt->cut_off_attempt == attempt->number - 1))
        return false;
    for (int i = 0; i < attempt->member_count; i++) {
        const char *node = attempt->members[i].name;
        if (!ended_during(attempt, view->node(view->world, node).cut))
            continue;
        attempt->cut_off_attempt = attempt->number;
        stop_begin(attempt, view->now, "the script failed as %s was cut off, so it is tried again",
                   node);
        return true;
    }
    return false;
}

/* How long the script would take from the newest checkpoint in reach. */
static int64_t seconds_to_redo(const struct attempt *attempt, const struct view *view)
{
    struct selection checkpoint;
    catalogue_newest(&checkpoint, &attempt->catalogue, listing_is_in_reach, view);
    int64_t seconds = attempt->script_ended - attempt->script_started;
    if (checkpoint.newest && checkpoint.newest->part.attempt == attempt->number)
        seconds -= checkpoint.newest->part.seconds;
    return seconds;
}

static void await_finished(struct attempt *attempt, const char *node, const struct view *view)
{
    if (!attempt->waiting_since)
        attempt->waiting_since = view->now;
    if (view->now - view->restarted_at < RECONNECT_SECONDS)
        return;
    bool has_waited_enough = attempt->results_of != attempt->number ||
                             view->now - attempt->waiting_since >= seconds_to_redo(attempt, view);
    if (has_waited_enough && view->others_can_run(view->world))
        stop_begin(attempt, view->now,
                   "the results are on %s, which has been away for as long as it takes to make "
                   "them again",
                   node);
}

static void begin_keeping(struct attempt *attempt, const struct view *view)
{
    if (!attempt->ended)
        attempt->ended = view->now;
    if (!attempt->kept_until)
        attempt->kept_until = view->now + view->keep_for;
}

static void await_forced(struct attempt *attempt, const char *node, const struct view *view)
{
    begin_keeping(attempt, view);
    if (view->now >= attempt->kept_until) {
        note(attempt, "%s has not come back, so the outputs there are given up", node);
        results_close(attempt, view);
    } else if (!attempt->waiting_since) {
        attempt->waiting_since = view->now;
        note_what_is_kept(attempt, view);
    }
}

void results_close(struct attempt *attempt, const struct view *view)
{
    begin_keeping(attempt, view);
    attempt_enter(attempt, PHASE_CLOSED);
    attempt->closed = view->now;
    attempt->outputs_fence = attempt->number + 1;
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        listing->is_suspect = false;
    note_log_backlog(attempt, attempt);
    if (view->now < attempt->kept_until)
        note_what_is_kept(attempt, view);
}

static void close_once_rest_is_known(struct attempt *attempt, const struct view *view)
{
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        if (rest_is_awaited(attempt, listing) && node_is_present(view, listing->part.node))
            return;
    results_close(attempt, view);
}

/* A job that depends on this one must not take part of the result for all of it. */
static void fail_if_completed(struct attempt *attempt)
{
    if (attempt->outcome != OUTCOME_COMPLETED)
        return;
    attempt->outcome = OUTCOME_FAILED;
    attempt->wait_status = W_EXITCODE(EX_IOERR, 0);
}

/* Slurm has no end for a job that it has forgotten, so a script that had finished has its own. */
static void take_own_end(struct attempt *attempt, const struct whereabouts *where)
{
    const struct listing *outputs =
        catalogue_find_kind(&attempt->catalogue, PART_OUTPUTS, attempt->results_of, 0);
    if (!text_equal(attempt->reason, FORGOTTEN_REASON) || where->away || where->spoilt ||
        !outputs || outputs->part.wait_status == NO_STATUS)
        return;
    *attempt->reason = '\0';
    attempt->ending = ENDING_FINISHED;
    attempt->wait_status = outputs->part.wait_status;
    attempt->outcome = attempt->wait_status == 0 ? OUTCOME_COMPLETED : OUTCOME_FAILED;
}

static void begin_publishing(struct attempt *attempt, const struct whereabouts *where,
                             const struct view *view)
{
    take_own_end(attempt, where);
    if (where->is_incomplete)
        fail_if_completed(attempt);
    attempt->keeps_rest |= where->is_incomplete;
    begin_keeping(attempt, view);
    attempt->obstacle = OBSTACLE_NONE;
    attempt->waiting_since = 0;
    attempt_enter(attempt, PHASE_PUBLISHING);
}

/* False while a finished script's results cannot be taken for the job's. */
static bool check_finished(struct attempt *attempt, const struct whereabouts *where,
                           const struct view *view)
{
    if (where->spoilt) {
        stop_begin(attempt, view->now, "the results on %s were lost", where->spoilt);
        return false;
    }
    if (where->away) {
        await_finished(attempt, where->away, view);
        return false;
    }
    attempt->waiting_since = 0;
    if (where->unreported)
        return false;
    if (attempt->wait_status == 0 || attempt->ended)
        return true;
    /* Only a later answer from Slurm shows whether it was away. */
    if (view->standing == STANDING_UNKNOWN || view->slurm_seen_at <= attempt->script_ended)
        return false;
    return !excuse_for_outage(attempt, view) && !excuse_for_cut(attempt, view) &&
           !fall_back(attempt, view);
}

/* A task that is under way may have read the outputs before they were damaged, so it decides. */
static void review_publishing(struct attempt *attempt, const struct view *view)
{
    if (attempt->phase != PHASE_PUBLISHING || attempt->task == FILE_TASK_PUBLISH)
        return;
    bool has_lost_some = false;
    CATALOGUE_FOREACH (listing, &attempt->catalogue) {
        if (listing->publication == BEING_PUBLISHED && !listing->is_home) {
            listing->publication = UNPUBLISHED;
            has_lost_some = true;
        }
    }
    struct whereabouts where = locate(attempt, view);
    if (has_lost_some || where.on_their_way ||
        (attempt->ending == ENDING_FINISHED && (where.spoilt || where.away || where.unreported))) {
        attempt->obstacle = OBSTACLE_NONE;
        attempt->retry_at = 0;
        attempt_enter(attempt, PHASE_COLLECTING);
    } else if (attempt->obstacle != OBSTACLE_NONE && view->now >= attempt->kept_until) {
        fail_if_completed(attempt);
        results_close(attempt, view);
    }
}

void results_collect(struct attempt *attempt, const struct view *view)
{
    review_publishing(attempt, view);
    if (attempt->phase != PHASE_COLLECTING)
        return;
    if (attempt->is_delivered) {
        close_once_rest_is_known(attempt, view);
        return;
    }
    struct whereabouts where = locate(attempt, view);
    if (attempt->ending == ENDING_FINISHED && !check_finished(attempt, &where, view))
        return;
    if (where.unreported || where.on_their_way || log_is_on_its_way(attempt, view))
        return;
    if (where.away && !where.unpublished)
        await_forced(attempt, where.away, view);
    else
        begin_publishing(attempt, &where, view);
}
