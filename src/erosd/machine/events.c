/* The first half of a step: what each event adds to the facts of an attempt. */
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <sysexits.h>

#include "erosd/machine/orders.h"
#include "erosd/machine/rules.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

/* A try may copy many files before it fails again. */
#define RETRY_SECONDS 5
#define DOUBLINGS_MAX 5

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

void events_take(struct attempt *attempt, const struct event *event, const struct view *view)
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
        keeping_retire(attempt, view->now);
        break;
    }
}
