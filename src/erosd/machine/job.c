/*
 * Keeps an attempt and its job in Slurm in agreement. The attempt follows what Slurm says of the
 * job, and has it requeued, started again or ended where Slurm would not learn the truth otherwise.
 */
#include "erosd/machine/orders.h"
#include "erosd/machine/rules.h"
#include "lib/base/text.h"

#define SETTLE_SECONDS 10 /* slurmctld saves its state every five */
/* Slurm needs longer to requeue. A user who plays the launcher must not fill the database. */
#define LEAST_ATTEMPT_SECONDS 1
#define REBOOT_NEWS_SECONDS 10
#define EXIT_SECONDS 10 /* for a launcher to hear its verdict, and Slurm its exit */

static void end_as_slurm_says(struct attempt *attempt, const struct view *view)
{
    bool is_forgotten = view->standing == STANDING_FORGOTTEN;
    if (attempt->phase == PHASE_REQUEUED) {
        if (is_forgotten)
            note(attempt, FORGOTTEN_REASON);
        results_close(attempt, view);
        return;
    }
    /* While Slurm is still ending the script, it may yet write its outputs. */
    bool is_being_ended = view->is_completing && attempt->wait_status == NO_STATUS &&
                          !node_loss(view, attempt->launcher.host, attempt->launcher.boot_id);
    if (attempt->phase > PHASE_COLLECTING || attempt->ending == ENDING_FORCED ||
        attempt->is_delivered || is_being_ended)
        return;
    if (is_forgotten)
        TEXT_PUT(attempt->reason, FORGOTTEN_REASON);
    else if (view->outcome != OUTCOME_FAILED)
        *attempt->reason = '\0'; /* the signal was Slurm's own */
    if (*attempt->reason)
        note(attempt, "%s", attempt->reason);
    attempt->owes_exit = false; /* Slurm has found another end for it */
    results_begin(attempt, ENDING_FORCED, view->outcome);
}

static void follow_ended_job(struct attempt *attempt, const struct view *view)
{
    if (!attempt->ended_in_slurm_at)
        attempt->ended_in_slurm_at = view->now;
    if (attempt->standing < STANDING_ENDED)
        attempt->standing = STANDING_ENDED;
    end_as_slurm_says(attempt, view);
    if (attempt->phase > PHASE_STOPPING && view->now - attempt->ended_in_slurm_at > SETTLE_SECONDS)
        attempt->standing =
            view->standing == STANDING_FORGOTTEN ? STANDING_FORGOTTEN : STANDING_SETTLED;
}

/* Slurm requeues a job when any of its nodes fails, also if the script has ended. */
static bool has_failed_node(const struct attempt *attempt, const struct view *view)
{
    for (int i = 0; i < attempt->member_count; i++) {
        const struct member *member = &attempt->members[i];
        if (node_loss(view, member->name, member->boot_id) ||
            (view->standing == STANDING_REQUEUED && attempt->standing == STANDING_CURRENT &&
             !node_is_present(view, member->name)))
            return true;
    }
    return node_loss(view, attempt->launcher.host, attempt->launcher.boot_id) != NULL;
}

/* A job that starts again after its end is either owed its exit, or was requeued by its user. */
static bool slurm_may_miss_the_end(const struct attempt *attempt, const struct view *view)
{
    enum outcome own_end = attempt->wait_status == 0 ? OUTCOME_COMPLETED : OUTCOME_FAILED;
    if (attempt->wait_status == NO_STATUS || attempt->outcome != own_end)
        return false;
    if (is_delivering(attempt) && attempt->standing == STANDING_CURRENT &&
        view->standing == STANDING_REQUEUED)
        return true;
    return has_failed_node(attempt, view) ||
           (attempt->phase == PHASE_CLOSED && view->restarted_at >= attempt->closed);
}

void job_follow(struct attempt *attempt, const struct view *view)
{
    if (view->standing == STANDING_UNKNOWN)
        return;
    if (view->standing >= STANDING_ENDED) {
        follow_ended_job(attempt, view);
        return;
    }
    if (attempt->standing >= STANDING_SETTLED)
        return;
    attempt->owes_exit |= slurm_may_miss_the_end(attempt, view);
    attempt->standing = view->standing;
    attempt->ended_in_slurm_at = 0;
}

/* A finished job is requeued to free its nodes, or so that another launcher can end it. */
static bool finished_job_must_leave(const struct attempt *attempt, const struct view *view)
{
    if (!view->may_requeue ||
        (attempt->phase != PHASE_CLOSED && attempt->ending != ENDING_FINISHED))
        return false;
    if (node_is_given_up(view, attempt->launcher.host, attempt->launcher.boot_id))
        return true;
    if (attempt->phase == PHASE_CLOSED)
        return false;
    const char *away = attempt_node_away_with_results(attempt, view);
    if (away && view->node(view->world, away).presence == NODE_OFF)
        return true;
    /* A script that has ended in time must not time out while its results travel. */
    return view->end_time > 0 && view->now >= view->end_time - 5;
}

unsigned job_ask_for_requeue(struct attempt *attempt, const struct view *view)
{
    if (attempt->standing != STANDING_CURRENT || view->standing != STANDING_CURRENT)
        return 0;
    if (attempt->phase == PHASE_REQUEUED)
        return EFFECT_REQUEUE;
    if (attempt->outcome == OUTCOME_CANCELLED || attempt->outcome == OUTCOME_TIMEOUT ||
        !finished_job_must_leave(attempt, view))
        return 0;
    attempt->owes_exit |= attempt->outcome != OUTCOME_INTERRUPTED;
    return EFFECT_REQUEUE;
}

/* A slurmctld that crashes forgets the exits of its last seconds, and no launcher repeats them. */
unsigned job_end_without_launcher(struct attempt *attempt, const struct view *view)
{
    int64_t wait_status;
    if (view->standing != STANDING_CURRENT ||
        attempt_verdict(attempt, false, &wait_status) != LAUNCH_EXIT) {
        attempt->exit_due_since = 0;
        return 0;
    }
    if (!attempt->exit_due_since)
        attempt->exit_due_since = view->now;
    return view->now - attempt->exit_due_since >= EXIT_SECONDS ? EFFECT_END_JOB : 0;
}

/* Slurm may hear before erosd that a node rebooted, and took the launcher's exit with it. */
static bool may_yet_owe_exit(const struct attempt *attempt, int64_t now)
{
    return attempt->phase == PHASE_CLOSED && attempt->standing < STANDING_SETTLED &&
           (attempt->outcome == OUTCOME_COMPLETED || attempt->outcome == OUTCOME_FAILED) &&
           now - attempt->closed < REBOOT_NEWS_SECONDS;
}

/* The launcher waits, and asks again, while the attempt has something to finish first. */
unsigned job_answer_launcher(struct attempt *attempt, const struct launcher *launcher, int64_t now)
{
    if (attempt->owes_exit && attempt->standing < STANDING_SETTLED) {
        attempt->launcher = *launcher;
        attempt->standing = STANDING_CURRENT;
        return 0;
    }
    bool is_busy = attempt->phase <= PHASE_STOPPING || attempt->task != FILE_TASK_NONE ||
                   may_yet_owe_exit(attempt, now);
    return is_busy || now - attempt->started < LEAST_ATTEMPT_SECONDS ? 0 : EFFECT_BEGIN_NEXT;
}
