#include "erosd/machine/step.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <sysexits.h>

#include "erosd/machine/orders.h"
#include "erosd/machine/rules.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

#define SETTLE_SECONDS 10 /* slurmctld saves its state every five */
/* A try may copy many files before it fails again. */
#define RETRY_SECONDS 5
#define DOUBLINGS_MAX 5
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

static void follow_slurm(struct attempt *attempt, const struct view *view)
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

static void take_script_end(struct attempt *attempt, const struct event *event, int64_t now)
{
    if (attempt->wait_status != NO_STATUS || attempt->phase > PHASE_STOPPING)
        return;
    if (event->kind == EVENT_TERMINATED)
        stop_begin(attempt, now, "the job was sent SIGTERM");
    else if (event->text && *event->text)
        stop_for_node(attempt, now, attempt->launcher.host, event->text, !event->is_excused);
    attempt->wait_status =
        event->wait_status == NO_STATUS ? W_EXITCODE(0, SIGTERM) : event->wait_status;
    attempt->script_ended = now;
    if (attempt->phase == PHASE_RUNNING)
        results_begin(attempt, ENDING_FINISHED,
                      attempt->wait_status == 0 ? OUTCOME_COMPLETED : OUTCOME_FAILED);
}

static enum member_phase member_phase_of(const struct attempt *attempt, const struct member *member,
                                         const struct local_report *report)
{
    bool may_be_unaware = attempt->phase <= PHASE_STAGING;
    if (!report || report->phase == LOCAL_CLEARED)
        return may_be_unaware ? MEMBER_NEW : MEMBER_GONE;
    if (report->phase == LOCAL_STOPPED)
        return MEMBER_STOPPED;
    if (attempt->phase == PHASE_STAGING && report->staging == attempt->staging)
        return MEMBER_STAGED;
    return may_be_unaware ? MEMBER_NEW : (enum member_phase)member->phase;
}

/* The batch host sees the script end, and may say so before the launcher does. */
static void take_end_from_outputs(struct attempt *attempt, int64_t now)
{
    const struct listing *outputs =
        catalogue_find_kind(&attempt->catalogue, PART_OUTPUTS, attempt->number, 0);
    if (attempt->phase == PHASE_RUNNING && outputs && outputs->part.is_clean &&
        outputs->part.wait_status != NO_STATUS)
        take_script_end(
            attempt,
            &(struct event){.kind = EVENT_SCRIPT_ENDED, .wait_status = outputs->part.wait_status},
            now);
}

/* The node's word stands in for a cursor that erosd had not stored when it was killed. */
static void take_log_report(struct attempt *attempt, const struct local_report *report)
{
    const int64_t sent[STREAM_COUNT] = {report->stdout_sent, report->stderr_sent};
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        attempt->logs[stream].received = MAX(attempt->logs[stream].received, sent[stream]);
    attempt->log_bytes = report->log_bytes;
}

static void take_report(struct attempt *attempt, const struct event *event, int64_t now)
{
    keeping_note_holdings(attempt, event);
    take_end_from_outputs(attempt, now);
    struct member *member = attempt_member(attempt, event->node);
    if (!member || attempt->phase == PHASE_CLOSED)
        return;
    const struct local_report *report = event->report;
    int64_t rank = member - attempt->members;
    member->phase = member_phase_of(attempt, member, report);
    if (rank == 0 && report)
        take_log_report(attempt, report);
    /* Outputs that left the node whole count, whatever has happened to it since. */
    const struct listing *outputs =
        catalogue_find_kind(&attempt->catalogue, PART_OUTPUTS, attempt->number, rank);
    bool has_results = outputs && outputs->part.is_clean;
    bool has_other_results = attempt->results_of && attempt->results_of != attempt->number;
    if (report && report->is_interrupted && !has_results && !has_other_results)
        stop_for_node(attempt, now, member->name, report->reason,
                      report->is_launch_failure && !event->is_excused);
    else if (member->phase == MEMBER_GONE && attempt->phase == PHASE_RUNNING)
        stop_for_node(attempt, now, member->name, "its scratch was lost", false);
    /* One that lost power after a peer had its outputs has nothing more to give than its log. */
    if (report && report->is_interrupted && has_results && !outputs->is_home &&
        is_delivering(attempt) && member->phase == MEMBER_STOPPED &&
        (rank > 0 || attempt_log_backlog(attempt) == 0))
        member->phase = MEMBER_GONE;
}

static void end_task(struct attempt *attempt)
{
    attempt->task = FILE_TASK_NONE;
    attempt->failed_tasks = 0;
    attempt->retry_at = 0;
}

static void take_pinned(struct attempt *attempt, const struct event *event)
{
    end_task(attempt);
    *attempt->foreseen = '\0';
    if (attempt->has_lost_inputs)
        note(attempt, "the controller's copy of the inputs was damaged, so they are taken from the "
                      "submit directory again");
    attempt->has_lost_inputs = false;
    TEXT_PUT(attempt->inputs, "%s", event->digest);
    for (int i = 0; i < event->part_count; i++) {
        struct listing *listing = catalogue_find(&attempt->catalogue, &event->parts[i]);
        if (!listing && (listing = catalogue_add(&attempt->catalogue, &event->parts[i])))
            listing->is_home = true;
    }
    if (attempt->phase != PHASE_PINNING)
        return;
    attempt->obstacle = OBSTACLE_NONE;
    attempt_enter(attempt, PHASE_STAGING);
}

static void take_published(struct attempt *attempt, const struct event *event)
{
    end_task(attempt);
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        if (listing->publication == BEING_PUBLISHED)
            listing->publication = PUBLISHED;
    if (attempt->phase != PHASE_PUBLISHING)
        return;
    attempt->obstacle = OBSTACLE_NONE;
    attempt->is_delivered = event->is_whole;
    attempt->keeps_rest |= event->keeps_rest;
    attempt_enter(attempt, PHASE_COLLECTING);
}

static void take_noted(struct attempt *attempt, const char *written)
{
    attempt->task = FILE_TASK_NONE;
    const char *rest = text_after(attempt->notes, written);
    if (rest)
        memmove(attempt->notes, rest, strlen(rest) + 1);
}

/* True if the user has not been told of this kind of obstacle yet. */
static bool set_obstacle(struct attempt *attempt, const struct event *event)
{
    /* The figures of a full disk change from try to try. */
    bool is_news =
        attempt->obstacle != event->obstacle ||
        (event->obstacle == OBSTACLE_LASTING && !text_after(event->text, attempt->obstacle_text));
    attempt->obstacle = event->obstacle;
    if (is_news)
        TEXT_PUT(attempt->obstacle_text, "%s", event->text);
    return is_news && event->obstacle != OBSTACLE_NONE;
}

static void take_task_failure(struct attempt *attempt, const struct event *event,
                              const struct view *view)
{
    enum file_task task = attempt->task;
    attempt->task = FILE_TASK_NONE;
    attempt->retry_at = view->now + (RETRY_SECONDS << MIN(attempt->failed_tasks, DOUBLINGS_MAX));
    attempt->failed_tasks++;
    *attempt->foreseen = '\0';
    if (task == FILE_TASK_PUBLISH && attempt->phase == PHASE_PUBLISHING) {
        if (set_obstacle(attempt, event))
            note(attempt,
                 "%s; the results are kept, and delivered once that is mended, or by "
                 "'eros fetch %lld --undelivered'",
                 event->text, (long long)attempt->job_id);
    } else if (task == FILE_TASK_PIN && attempt->phase == PHASE_PINNING) {
        if (event->obstacle == OBSTACLE_PASSING) {
            if (set_obstacle(attempt, event))
                note(attempt, "the job cannot start yet: %s", event->text);
            return;
        }
        note(attempt, "the job cannot start: %s", event->text);
        TEXT_PUT(attempt->reason, "%s", event->text);
        attempt->obstacle = OBSTACLE_NONE;
        attempt->outcome = OUTCOME_FAILED;
        attempt->ending = ENDING_FORCED;
        attempt->wait_status = W_EXITCODE(EX_NOINPUT, 0);
        results_close(attempt, view);
    }
}

static void take_obstacle(struct attempt *attempt, const struct event *event)
{
    if (attempt->phase >= PHASE_RUNNING && attempt->phase <= PHASE_COLLECTING &&
        set_obstacle(attempt, event) && event->part_count > 0)
        note(attempt, "%s; it waits on its node", event->text);
}

static void set_home(struct attempt *attempt, const struct part *part, bool is_home)
{
    struct listing *listing = catalogue_find(&attempt->catalogue, part);
    if (!listing || !part_equal(&listing->part, part))
        return;
    char span[QUANTITY_SIZE];
    if (listing->is_home && !is_home && part->kind == PART_CHECKPOINT && !listing_is_held(listing))
        note(attempt, "the checkpoint from %s into attempt %lld is damaged, and no node has it",
             duration_text(span, part->seconds), (long long)part->attempt);
    listing->is_home = is_home;
    if (part->kind == PART_OUTPUTS && is_home && attempt->phase == PHASE_COLLECTING)
        attempt->obstacle = OBSTACLE_NONE;
}

static void take_lost_inputs(struct attempt *attempt, const char *digest)
{
    if (!text_equal(attempt->inputs, digest))
        return;
    attempt->has_lost_inputs = true;
    if (attempt->phase == PHASE_STAGING) {
        attempt_enter(attempt, PHASE_PINNING);
        attempt->staging = 0;
    }
}

static void retire(struct attempt *attempt, int64_t now)
{
    if (attempt->outcome == OUTCOME_NONE)
        attempt->outcome = OUTCOME_INTERRUPTED;
    if (!attempt->ended)
        attempt->ended = now;
    attempt_enter(attempt, PHASE_RETIRED);
    attempt->catalogue.count = 0;
    *attempt->notes = '\0';
}

static void take_event(struct attempt *attempt, const struct event *event, const struct view *view)
{
    switch (event->kind) {
    case EVENT_LOOK:
    case EVENT_RELAUNCHED:
        break;
    case EVENT_SCRIPT_ENDED:
    case EVENT_TERMINATED:
        take_script_end(attempt, event, view->now);
        break;
    case EVENT_REPORT:
        take_report(attempt, event, view->now);
        break;
    case EVENT_PART_ARRIVED:
    case EVENT_PART_LOST:
        set_home(attempt, event->parts, event->kind == EVENT_PART_ARRIVED);
        break;
    case EVENT_LOG_PIECE:
    case EVENT_LOG_WRITTEN:
        attempt->logs[event->stream] = event->cursor;
        break;
    case EVENT_FORESEEN:
        TEXT_PUT(attempt->foreseen, "%s", event->digest);
        break;
    case EVENT_PINNED:
        take_pinned(attempt, event);
        break;
    case EVENT_PUBLISHED:
        take_published(attempt, event);
        break;
    case EVENT_NOTED:
        take_noted(attempt, event->text);
        break;
    case EVENT_TASK_FAILED:
        take_task_failure(attempt, event, view);
        break;
    case EVENT_OBSTACLE:
        take_obstacle(attempt, event);
        break;
    case EVENT_INTERRUPT:
        if (attempt->phase <= PHASE_RUNNING)
            stop_begin(attempt, view->now, "%s", event->text);
        break;
    case EVENT_INPUTS_LOST:
        take_lost_inputs(attempt, event->digest);
        break;
    case EVENT_RECORD_MADE:
        TEXT_PUT(attempt->record, "%s", event->digest);
        break;
    case EVENT_NEXT_BEGUN:
        retire(attempt, view->now);
        break;
    }
}

static void move_on(struct attempt *attempt, const struct view *view)
{
    follow_slurm(attempt, view);
    stop_notice_causes(attempt, view);
    results_adopt(attempt, view);
    start_choose_checkpoint(attempt, view);
    start_script_when_staged(attempt, view);
    results_collect(attempt, view);
    stop_finish(attempt, view);
    keeping_tidy(attempt, view);
    if (attempt->phase == PHASE_CLOSED && attempt->standing == STANDING_FORGOTTEN &&
        !view->may_start_again && keeping_is_over(attempt, view) &&
        attempt->task == FILE_TASK_NONE && !*attempt->notes)
        retire(attempt, view->now);
}

static enum file_task due_task(const struct attempt *attempt, int64_t now)
{
    if (*attempt->notes)
        return FILE_TASK_NOTES;
    if (now < attempt->retry_at)
        return FILE_TASK_NONE;
    if (attempt->phase == PHASE_PINNING)
        return FILE_TASK_PIN;
    return attempt->phase == PHASE_PUBLISHING ? FILE_TASK_PUBLISH : FILE_TASK_NONE;
}

static unsigned start_task(struct attempt *attempt, int64_t now)
{
    if (attempt->task != FILE_TASK_NONE)
        return 0;
    attempt->task = due_task(attempt, now);
    CATALOGUE_FOREACH (listing, &attempt->catalogue) {
        const struct part *part = &listing->part;
        if (attempt->task == FILE_TASK_PUBLISH && part->kind == PART_OUTPUTS &&
            part->attempt == attempt->results_of && listing->is_home &&
            listing->publication == UNPUBLISHED)
            listing->publication = BEING_PUBLISHED;
    }
    return attempt->task == FILE_TASK_NONE ? 0 : EFFECT_TASK;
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

static unsigned ask_for_requeue(struct attempt *attempt, const struct view *view)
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
static unsigned end_job_without_launcher(struct attempt *attempt, const struct view *view)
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
static unsigned answer_launcher(struct attempt *attempt, const struct launcher *launcher,
                                int64_t now)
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

static bool has_final_outcome(const struct attempt *attempt)
{
    return attempt->phase == PHASE_CLOSED || attempt->phase == PHASE_RETIRED;
}

unsigned attempt_step(struct attempt *next, const struct attempt *attempt,
                      const struct event *event, const struct view *view)
{
    if (attempt->phase == PHASE_RETIRED)
        return 0;
    struct view seen = *view;
    if (event->kind == EVENT_RELAUNCHED)
        seen.standing = STANDING_REQUEUED;
    take_event(next, event, &seen);
    unsigned effects = 0;
    if (next->phase != PHASE_RETIRED) {
        move_on(next, &seen);
        effects |= start_task(next, view->now) | ask_for_requeue(next, &seen);
        effects |= end_job_without_launcher(next, &seen);
    }
    if (event->kind == EVENT_RELAUNCHED)
        effects |= answer_launcher(next, event->launcher, view->now);
    if (has_final_outcome(next) && !has_final_outcome(attempt))
        effects |= EFFECT_ENDED;
    if (attempt_differs(next, attempt, true))
        effects |= EFFECT_STORE | EFFECT_TELL;
    else if (event->kind == EVENT_LOG_PIECE)
        effects |= EFFECT_STORE;
    else if (event->kind == EVENT_FORESEEN)
        effects |= EFFECT_TELL;
    return effects;
}
