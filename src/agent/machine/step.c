#include "agent/machine/step.h"

#include <stddef.h>
#include <string.h>

#include "lib/base/text.h"

#define UNHEARD_COMMITS_KEPT 2
#define ROOM_FOR_OWN 16 /* of COPIES_MAX, which peers' parts must leave */

static size_t size_in_use(const struct local_state *state)
{
    return offsetof(struct local_state, copies) + (size_t)state->copy_count * sizeof(struct copy);
}

void local_copy(struct local_state *copy, const struct local_state *state)
{
    memcpy(copy, state, size_in_use(state));
}

void local_begin(struct local_state *state, const struct assignment *assignment,
                 const char *boot_id)
{
    memset(state, 0, offsetof(struct local_state, copies));
    TEXT_PUT(state->boot_id, "%s", boot_id);
    if (assignment)
        state->assignment = *assignment;
    state->phase = assignment ? LOCAL_NEW : LOCAL_CLEARED;
    state->order.action = assignment ? ACTION_FETCH : ACTION_RELEASE;
}

const struct copy *local_find(const struct local_state *state, const struct part *part)
{
    for (int i = 0; i < state->copy_count; i++)
        if (part_equal(&state->copies[i].part, part))
            return &state->copies[i];
    return NULL;
}

static struct copy *find(struct local_state *state, const struct part *part)
{
    return (struct copy *)local_find(state, part);
}

static void drop(struct local_state *state, struct copy *copy)
{
    size_t after = (size_t)(state->copies + --state->copy_count - copy);
    memmove(copy, copy + 1, after * sizeof *copy);
}

/* While erosd is out of reach, a job's commits must not fill the disk. */
static void drop_overtaken(struct local_state *state, const struct part *newcomer)
{
    int seen = 0;
    for (int i = 0; i < state->copy_count; i++) {
        struct copy *copy = &state->copies[i];
        bool is_alike = copy->part.kind == PART_CHECKPOINT && copy->part.rank == newcomer->rank &&
                        (copy->part.step > 0) == (newcomer->step > 0);
        if (is_alike && ++seen > UNHEARD_COMMITS_KEPT && copy->wish == WISH_NONE) {
            drop(state, copy);
            i--;
        }
    }
}

static bool add(struct local_state *state, const struct part *part, bool is_own)
{
    int place = 0;
    while (place < state->copy_count && part_compare(&state->copies[place].part, part) < 0)
        place++;
    struct copy *copy = &state->copies[place];
    if (place < state->copy_count && part_equal(&copy->part, part))
        return true;
    if (place < state->copy_count && part_compare(&copy->part, part) == 0)
        drop(state, copy);
    if (state->copy_count >= (is_own ? COPIES_MAX : COPIES_MAX - ROOM_FOR_OWN))
        return false;
    memmove(copy + 1, copy, (size_t)(state->copy_count++ - place) * sizeof *copy);
    memset(copy, 0, sizeof *copy);
    copy->part = *part;
    copy->is_own = is_own;
    if (part->kind == PART_CHECKPOINT)
        drop_overtaken(state, part);
    return true;
}

static void drop_own(struct local_state *state, enum part_kind kind)
{
    for (int i = state->copy_count - 1; i >= 0; i--)
        if (state->copies[i].is_own && state->copies[i].part.kind == kind)
            drop(state, &state->copies[i]);
}

/* Has the part made anew, from the files as they are now. */
static void unseal(struct local_state *state, enum part_kind kind)
{
    drop_own(state, kind);
    state->sealed &= ~(1 << kind);
    state->is_flushed &= kind != PART_OUTPUTS;
}

static void stop(struct local_state *state, enum local_end end)
{
    if (state->phase >= LOCAL_STOPPING)
        return;
    state->phase = LOCAL_STOPPING;
    state->end = end;
}

static void interrupt(struct local_state *state, const char *reason, bool is_launch_failure)
{
    if (state->phase >= LOCAL_STOPPING)
        return;
    stop(state, END_INTERRUPTED);
    TEXT_PUT(state->reason, "%s", reason);
    state->is_launch_failure = is_launch_failure;
}

static void take_recovery(struct local_state *state, const char *boot_id)
{
    if (text_equal(state->boot_id, boot_id))
        return;
    TEXT_PUT(state->boot_id, "%s", boot_id);
    if (state->phase == LOCAL_CLEARED)
        return;
    interrupt(state, "rebooted", false);
    /* The log is measured again, since its end may not have reached the disk. */
    state->phase = LOCAL_STOPPING;
    if (state->is_flushed)
        return;
    unseal(state, PART_OUTPUTS);
    unseal(state, PART_REST);
    if (state->end == END_FINISHED) {
        state->end = END_INTERRUPTED;
        TEXT_PUT(state->reason, "lost power before the results were on its disk");
    }
}

static void take_wishes(struct local_state *state, const struct local_event *event)
{
    for (int i = 0; i < event->part_count; i++) {
        struct copy *copy = find(state, &event->parts[i]);
        if (!copy)
            continue;
        if (event->wishes[i] != WISH_DROP)
            copy->wish = event->wishes[i];
        else if (copy->is_own && copy->part.kind == PART_REST)
            unseal(state, PART_REST); /* an erosd that has lost its database may ask again */
        else
            drop(state, copy);
    }
}

/*
 * A state of version 1 has no assignment, and does not say which checkpoint was staged. Without
 * that, the parts of several nodes cannot be merged.
 */
static void take_late_assignment(struct local_state *state, const struct assignment *assignment)
{
    state->assignment = *assignment;
    if (assignment->member_count == 1)
        return;
    state->staging = 0;
    interrupt(state, "its agent was upgraded", false);
}

static void take_order(struct local_state *state, const struct local_event *event)
{
    const struct order *order = event->order;
    if (event->assignment && state->assignment.member_count == 0 && state->phase != LOCAL_CLEARED)
        take_late_assignment(state, event->assignment);
    for (int i = 0; i < state->copy_count && !text_equal(order->peer, state->order.peer); i++)
        state->copies[i].is_at_peer = false;
    state->order.action = order->action;
    state->order.staging = order->staging;
    state->order.home_round = order->home_round;
    state->order.home_step = order->home_step;
    state->order.has_foreseen = order->has_foreseen;
    state->order.is_signalled = order->is_signalled;
    state->order.has_lost_member = order->has_lost_member;
    TEXT_PUT(state->order.peer, "%s", order->peer);
    take_wishes(state, event);

    if (order->action == ACTION_STAGE && state->phase == LOCAL_STAGED &&
        state->staging != order->staging) {
        state->phase = LOCAL_NEW;
        state->staging = 0;
    }
    if (order->action == ACTION_RUN && !state->started)
        state->started = event->now;
    bool is_collected = order->action == ACTION_COLLECT || order->action == ACTION_KEEP_REST;
    if (order->action >= ACTION_STOP)
        stop(state, is_collected ? END_FINISHED : END_ORDERED);
}

bool local_may_commit(const struct local_state *state)
{
    return state->staging != 0 && state->phase != LOCAL_CLEARED &&
           state->order.action != ACTION_KILL;
}

/* The rounds since the last whole one have failed, and their parts are of no use. */
static bool take_round(struct local_state *state, const struct local_event *event)
{
    if (!local_may_commit(state) || event->round <= state->round)
        return false;
    state->round = event->round;
    for (int i = state->copy_count - 1; i >= 0; i--) {
        struct copy *copy = &state->copies[i];
        if (copy->is_own && copy->part.kind == PART_CHECKPOINT && copy->part.step == 0 &&
            copy->part.round > event->whole_round)
            drop(state, copy);
    }
    return true;
}

static bool take_made(struct local_state *state, const struct part *part)
{
    if (part->kind != PART_CHECKPOINT) {
        state->sealed |= 1 << part->kind;
        return add(state, part, true);
    }
    if (!local_may_commit(state) || !add(state, part, true))
        return false;
    if (part->rank == 0 && part->step == 0)
        state->round = state->whole_round = part->round;
    return true;
}

static void take_discard(struct local_state *state, const struct part *part)
{
    struct copy *copy = find(state, part);
    if (!copy)
        return;
    if (copy->is_own && (part->kind == PART_OUTPUTS || part->kind == PART_REST))
        unseal(state, (enum part_kind)part->kind);
    else
        drop(state, copy);
}

static void take_log(struct local_state *state, const struct local_event *event)
{
    int64_t sent = 0;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        sent += state->log_sent[stream] = event->log_sent[stream];
    state->log_bytes = event->log_bytes;
    state->keeps_log |= event->is_refused;
    state->is_log_sent = state->phase >= LOCAL_STOPPED && sent >= event->log_bytes;
    if (state->is_log_sent)
        drop_own(state, PART_LOG_COPY);
}

static void take_exit(struct local_state *state, int64_t wait_status)
{
    if (state->phase != LOCAL_STAGED)
        return;
    state->has_exited = true;
    state->wait_status = wait_status;
    stop(state, END_FINISHED);
}

static void take_quiet(struct local_state *state, const struct local_event *event)
{
    if (state->phase != LOCAL_STOPPING)
        return;
    state->phase = LOCAL_STOPPED;
    state->stopped_at = event->now;
    state->log_bytes = event->log_bytes;
    state->is_log_sent =
        state->log_sent[STREAM_STDOUT] + state->log_sent[STREAM_STDERR] >= event->log_bytes;
}

/* False if it is refused. */
static bool take_event(struct local_state *state, const struct local_event *event)
{
    struct copy *copy;
    switch (event->kind) {
    case LOCAL_EVENT_LOOK:
        break;
    case LOCAL_EVENT_RECOVERED:
        take_recovery(state, event->text);
        break;
    case LOCAL_EVENT_ORDER:
        take_order(state, event);
        break;
    case LOCAL_EVENT_FETCHED_AHEAD:
        state->has_fetched_ahead = true;
        break;
    case LOCAL_EVENT_STAGED:
        if (state->phase == LOCAL_NEW && event->staging == state->order.staging) {
            state->phase = LOCAL_STAGED;
            state->staging = event->staging;
        }
        break;
    case LOCAL_EVENT_EXITED:
        take_exit(state, event->wait_status);
        break;
    case LOCAL_EVENT_INTERRUPT:
        interrupt(state, event->text, event->is_launch_failure);
        break;
    case LOCAL_EVENT_QUIET:
        take_quiet(state, event);
        break;
    case LOCAL_EVENT_ASTIR:
        if (state->phase == LOCAL_STOPPED) {
            state->phase = LOCAL_STOPPING;
            state->is_log_sent = false;
        }
        break;
    case LOCAL_EVENT_FLUSHED:
        state->is_flushed = state->phase == LOCAL_STOPPED;
        break;
    case LOCAL_EVENT_CLEARED:
        state->phase = LOCAL_CLEARED;
        drop_own(state, PART_OUTPUTS);
        drop_own(state, PART_REST);
        break;
    case LOCAL_EVENT_ROUND:
        return take_round(state, event);
    case LOCAL_EVENT_MADE:
        return take_made(state, event->parts);
    case LOCAL_EVENT_RECEIVED:
        return add(state, event->parts, false);
    case LOCAL_EVENT_PASSED_ON:
        if ((copy = find(state, event->parts)))
            copy->is_at_peer = true;
        break;
    case LOCAL_EVENT_DISCARD:
        take_discard(state, event->parts);
        break;
    case LOCAL_EVENT_LOG:
        take_log(state, event);
        break;
    }
    return true;
}

struct local_report local_report_of(const struct local_state *state)
{
    struct local_report report;
    memset(&report, 0, sizeof report); /* with its padding, so that two can be compared */
    report.phase = state->phase;
    report.staging = state->staging;
    report.log_bytes = state->log_bytes;
    report.stdout_sent = state->log_sent[STREAM_STDOUT];
    report.stderr_sent = state->log_sent[STREAM_STDERR];
    report.is_interrupted = state->end == END_INTERRUPTED;
    report.is_launch_failure = state->is_launch_failure;
    memcpy(report.reason, state->reason, sizeof report.reason);
    return report;
}

static bool has_all_of(const struct local_state *state, const struct local_state *other)
{
    for (int i = 0; i < other->copy_count; i++)
        if (!local_find(state, &other->copies[i].part))
            return false;
    return true;
}

unsigned local_step(struct local_state *next, const struct local_state *state,
                    const struct local_event *event)
{
    unsigned effects = take_event(next, event) ? 0 : LOCAL_REFUSED;
    if (next->copy_count == state->copy_count &&
        memcmp(next, state, offsetof(struct local_state, has_fetched_ahead)) == 0 &&
        memcmp(next->copies, state->copies, (size_t)next->copy_count * sizeof(struct copy)) == 0)
        return effects;
    effects |= LOCAL_STORE;
    if (!has_all_of(next, state))
        effects |= LOCAL_SWEEP | LOCAL_REPORT;
    struct local_report before = local_report_of(state);
    struct local_report after = local_report_of(next);
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison) */
    if (!has_all_of(state, next) || memcmp(&before, &after, sizeof before) != 0)
        effects |= LOCAL_REPORT;
    return effects;
}

struct part local_new_part(const struct local_state *state, enum part_kind kind, int64_t attempt,
                           const char *node, int64_t now)
{
    struct part part = {.kind = kind,
                        .attempt = attempt,
                        .rank = state->assignment.rank,
                        .round = kind == PART_CHECKPOINT ? state->round : 0,
                        .time = now,
                        .seconds = state->started ? now - state->started : 0,
                        .wait_status = NO_STATUS};
    TEXT_PUT(part.node, "%s", node);
    TEXT_PUT(part.variant, "%s", state->assignment.variant);
    if (kind == PART_OUTPUTS) {
        part.siblings = state->assignment.member_count;
        part.is_clean = state->end == END_FINISHED;
        if (part.is_clean && state->has_exited)
            part.wait_status = state->wait_status;
        part.log_bytes = state->log_bytes;
    }
    return part;
}

bool local_is_done(const struct local_state *state)
{
    return state->phase == LOCAL_CLEARED && state->copy_count == 0;
}
