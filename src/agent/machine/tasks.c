/* The part of step.h that says what work a state calls for. */
#include "agent/machine/step.h"

#define LOG_HEAD_START_SECONDS 2 /* most logs are home by then, and need no copy */

static bool is_sealed(const struct local_state *state, enum part_kind kind)
{
    return state->sealed & 1 << kind;
}

bool copy_is_in_scratch(const struct copy *copy)
{
    return copy->is_own && (copy->part.kind == PART_OUTPUTS || copy->part.kind == PART_REST);
}

static bool has_files_in_scratch(const struct local_state *state)
{
    for (int i = 0; i < state->copy_count; i++)
        if (copy_is_in_scratch(&state->copies[i]))
            return true;
    return false;
}

static struct task seal(enum part_kind kind)
{
    return (struct task){.kind = TASK_SEAL, .part.kind = kind};
}

/* A script that has finished has its outputs made safe at once, with or without erosd. */
static struct task due_once_stopped(const struct local_state *state, int64_t now)
{
    int64_t action = state->order.action;
    bool has_results = action == ACTION_COLLECT || action == ACTION_KEEP_REST ||
                       (state->end == END_FINISHED && action != ACTION_KILL);
    if (has_results && !is_sealed(state, PART_OUTPUTS))
        return seal(PART_OUTPUTS);
    if (!state->is_flushed && has_files_in_scratch(state))
        return (struct task){.kind = TASK_FLUSH};
    if (action == ACTION_KEEP_REST && !is_sealed(state, PART_REST))
        return seal(PART_REST);
    if (!state->is_log_sent) {
        bool needs_copy = *state->order.peer && !is_sealed(state, PART_LOG_COPY) &&
                          now - state->stopped_at >= LOG_HEAD_START_SECONDS;
        return needs_copy ? seal(PART_LOG_COPY) : (struct task){0};
    }
    if (state->keeps_log && !is_sealed(state, PART_LOG))
        return seal(PART_LOG);
    if (action >= ACTION_RELEASE && !has_files_in_scratch(state))
        return (struct task){.kind = TASK_CLEAR};
    return (struct task){0};
}

static struct task due_file_task(const struct local_state *state, int64_t now)
{
    if (state->phase == LOCAL_STOPPED)
        return due_once_stopped(state, now);
    if (state->phase == LOCAL_NEW && state->order.action == ACTION_STAGE)
        return (struct task){.kind = TASK_STAGE, .staging = state->order.staging};
    if (state->phase == LOCAL_NEW && state->order.action == ACTION_FETCH &&
        state->order.has_foreseen && !state->has_fetched_ahead)
        return (struct task){.kind = TASK_FETCH_AHEAD};
    return (struct task){0};
}

static bool has_log_to_send(const struct local_state *state)
{
    return state->assignment.batch_step_pid != 0 && state->phase != LOCAL_NEW &&
           state->phase != LOCAL_CLEARED && !state->is_log_sent;
}

static struct task due_home_task(const struct local_state *state)
{
    for (int i = 0; i < state->copy_count; i++)
        if (state->copies[i].wish == WISH_SEND)
            return (struct task){.kind = TASK_SEND_HOME, .part = state->copies[i].part};
    return (struct task){0};
}

/* Of checkpoints only the last counts, and the last of a round if steps have followed it. */
static const struct copy *first_for_peer(const struct local_state *state, enum part_kind kind)
{
    bool has_seen_step = false;
    for (int i = 0; i < state->copy_count; i++) {
        const struct copy *copy = &state->copies[i];
        if (!copy->is_own || copy->part.kind != kind || (has_seen_step && copy->part.step > 0))
            continue;
        bool is_needless =
            !*copy->part.manifest || (kind == PART_OUTPUTS && copy->wish == WISH_HOME);
        if (!copy->is_at_peer && !is_needless)
            return copy;
        if (copy->part.step == 0)
            break;
        has_seen_step = true;
    }
    return NULL;
}

static struct task due_peer_task(const struct local_state *state)
{
    static const enum part_kind kinds[] = {PART_OUTPUTS, PART_CHECKPOINT, PART_LOG_COPY};
    for (size_t i = 0; *state->order.peer && i < COUNT_OF(kinds); i++) {
        const struct copy *copy = first_for_peer(state, kinds[i]);
        if (copy)
            return (struct task){.kind = TASK_SEND_PEER, .part = copy->part};
    }
    return (struct task){0};
}

struct task local_due_task(const struct local_state *state, enum worker worker, int64_t now)
{
    switch (worker) {
    case WORKER_FILES:
        return due_file_task(state, now);
    case WORKER_LOG:
        return (struct task){.kind = has_log_to_send(state) ? TASK_SEND_LOG : TASK_NONE};
    case WORKER_HOME:
        return due_home_task(state);
    default:
        return due_peer_task(state);
    }
}

/* Once the job has stopped, the node may be about to go, and only its last work matters. */
static bool is_wanted_at_peer(const struct local_state *state, const struct part *part)
{
    if (state->phase < LOCAL_STOPPED)
        return *state->order.peer;
    struct task due = due_peer_task(state);
    return due.kind == TASK_SEND_PEER && part_equal(&due.part, part);
}

bool local_task_is_wanted(const struct local_state *state, const struct task *task)
{
    const struct copy *copy;
    switch (task->kind) {
    case TASK_FETCH_AHEAD:
        return state->phase == LOCAL_NEW;
    case TASK_STAGE:
        return state->phase == LOCAL_NEW && state->order.staging == task->staging;
    case TASK_SEND_LOG:
        return has_log_to_send(state);
    case TASK_SEND_HOME:
        copy = local_find(state, &task->part);
        return copy && copy->wish == WISH_SEND;
    case TASK_SEND_PEER:
        return is_wanted_at_peer(state, &task->part);
    default:
        return true;
    }
}
