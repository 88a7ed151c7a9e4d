/* Why an attempt is interrupted, and what becomes of its job once its processes are gone. */
#include <signal.h>
#include <stdarg.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "erosd/machine/rules.h"
#include "lib/base/text.h"

#define ANSWER_SECONDS 30 /* after StopTimeout, for a node that is on to say that it stopped */
#define LOG_SECONDS 2     /* for the attempt's last lines to come before the next one's */
#define REQUEUE_SECONDS 5 /* of the time limit, kept for having the job requeued */

static bool can_be_stopped(const struct attempt *attempt)
{
    return attempt->phase <= PHASE_RUNNING ||
           (attempt->phase == PHASE_COLLECTING && attempt->ending == ENDING_FINISHED &&
            !attempt->is_delivered);
}

void stop_begin(struct attempt *attempt, int64_t now, const char *format, ...)
{
    if (!can_be_stopped(attempt))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(attempt->reason, sizeof attempt->reason, format, arguments);
    va_end(arguments);
    text_printable(attempt->reason);
    if (attempt->phase >= PHASE_RUNNING)
        attempt->failed_launches = 0;
    attempt_enter(attempt, PHASE_STOPPING);
    attempt->stopping_since = now;
    attempt->outcome = OUTCOME_NONE;
    attempt->ending = ENDING_NONE;
    attempt->obstacle = OBSTACLE_NONE;
    attempt->owes_exit = false;
    attempt->results_of = attempt->waiting_since = attempt->quiet_since = 0;
    attempt->ended = attempt->kept_until = 0;
}

void stop_for_node(struct attempt *attempt, int64_t now, const char *node, const char *cause,
                   bool is_launch_failure)
{
    if (!can_be_stopped(attempt))
        return;
    int64_t failed_before = attempt->failed_launches;
    stop_begin(attempt, now, "%s: %s", node, cause);
    attempt->failed_launches = is_launch_failure ? failed_before + 1 : 0;
}

/*
 * A script may end just because one of its other nodes has gone, which then has no results. One
 * that is back from a reboot says for itself whether it has them.
 */
static bool is_needed(const struct attempt *attempt, int rank, const struct view *view)
{
    if (attempt->phase != PHASE_COLLECTING)
        return attempt->phase <= PHASE_RUNNING;
    return rank > 0 && attempt->results_of == attempt->number &&
           attempt->members[rank].phase < MEMBER_STOPPED &&
           !node_is_present(view, attempt->members[rank].name) &&
           !catalogue_find_kind(&attempt->catalogue, PART_OUTPUTS, attempt->number, rank);
}

static void notice_lost_members(struct attempt *attempt, const struct view *view)
{
    for (int i = 0; i < attempt->member_count; i++) {
        if (!is_needed(attempt, i, view))
            continue;
        const struct member *member = &attempt->members[i];
        const char *loss = node_loss(view, member->name, member->boot_id);
        if (loss && (attempt->standing != STANDING_CURRENT ||
                     node_is_given_up(view, member->name, member->boot_id)))
            stop_begin(attempt, view->now, "%s %s", member->name, loss);
    }
}

/* Once Slurm has timed a job out, those that depend on it are lost too, so this comes earlier. */
static bool is_near_time_limit(const struct view *view)
{
    int64_t lead =
        MIN(view->stop_timeout + REQUEUE_SECONDS, (view->end_time - view->start_time) / 2);
    return view->standing == STANDING_CURRENT && view->may_requeue && view->end_time > 0 &&
           view->now >= view->end_time - lead;
}

void stop_notice_causes(struct attempt *attempt, const struct view *view)
{
    if (attempt->standing >= STANDING_ENDED || view->standing == STANDING_UNKNOWN)
        return;
    notice_lost_members(attempt, view);
    if (attempt->phase > PHASE_RUNNING)
        return;
    if (attempt->standing == STANDING_REQUEUED)
        stop_begin(attempt, view->now, "Slurm requeued the job");
    else if (attempt->continuations < view->continues && is_near_time_limit(view))
        stop_begin(attempt, view->now, "the time limit is near; continuation %lld of %d",
                   (long long)++attempt->continuations, view->continues);
}

static bool all_have_stopped(const struct attempt *attempt, const struct view *view)
{
    for (int i = 0; i < attempt->member_count; i++) {
        const struct member *member = &attempt->members[i];
        if (member->phase < MEMBER_STOPPED && !node_loss(view, member->name, member->boot_id))
            return false;
    }
    return true;
}

static bool is_overdue(const struct attempt *attempt, const struct view *view)
{
    if (view->continues > 0 && view->end_time > 0 && view->now >= view->end_time - 2)
        return true;
    return view->now - attempt->stopping_since > view->stop_timeout + ANSWER_SECONDS;
}

void stop_finish(struct attempt *attempt, const struct view *view)
{
    if (attempt->phase != PHASE_STOPPING || attempt->standing >= STANDING_ENDED ||
        view->standing == STANDING_UNKNOWN)
        return;
    if (!is_overdue(attempt, view)) {
        if (!all_have_stopped(attempt, view))
            return;
        if (!attempt->quiet_since)
            attempt->quiet_since = view->now;
        if (log_is_on_its_way(attempt, view) && view->now - attempt->quiet_since < LOG_SECONDS)
            return;
    }
    bool has_tries_left = attempt->failed_launches < LAUNCH_TRIES;
    if (attempt->standing == STANDING_REQUEUED || (view->may_requeue && has_tries_left)) {
        attempt_enter(attempt, PHASE_REQUEUED);
        attempt->outcome = OUTCOME_INTERRUPTED;
        attempt->ended = view->now;
        return;
    }
    if (has_tries_left)
        TEXT_APPEND(attempt->reason, "; the job may not be requeued");
    else
        TEXT_APPEND(attempt->reason, "; giving up after %d tries", LAUNCH_TRIES);
    note(attempt, "%s", attempt->reason);
    attempt->wait_status = W_EXITCODE(128 + SIGTERM, 0);
    results_begin(attempt, ENDING_FORCED, OUTCOME_FAILED);
}
