#include "erosd/machine/attempt.h"

#include <assert.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>

const struct transition attempt_transitions[] = {
    {FROM(PINNING), PHASE_STAGING, "inputs copied"},
    {FROM(STAGING), PHASE_RUNNING, "nodes ready"},
    {FROM(RUNNING), PHASE_COLLECTING, "script ended"},
    {FROM(COLLECTING), PHASE_PUBLISHING, "outputs home"},
    {FROM(PUBLISHING), PHASE_COLLECTING, "published, or damaged"},
    {FROM(COLLECTING), PHASE_CLOSED, "nothing more comes"},
    {FROM(CLOSED), PHASE_RETIRED, "nothing kept"},
    {FROM(PINNING) | FROM(STAGING) | FROM(RUNNING) | FROM(COLLECTING), PHASE_STOPPING,
     "interrupted"},
    {FROM(STOPPING), PHASE_REQUEUED, "stopped"},
    {FROM(STAGING), PHASE_PINNING, "inputs damaged"},
    {FROM(PINNING) | FROM(STAGING) | FROM(STOPPING), PHASE_COLLECTING,
     "job ended, or results found"},
    {FROM(REQUEUED), PHASE_COLLECTING, "results found"},
    {FROM(PINNING) | FROM(PUBLISHING) | FROM(REQUEUED), PHASE_CLOSED, "given up"},
    {FROM_ANY, PHASE_RETIRED, "next attempt begun"},
    {0},
};

static bool phase_may_follow(enum phase from, enum phase to)
{
    for (const struct transition *transition = attempt_transitions; transition->cause; transition++)
        if (transition->to == to && transition->from & 1U << from)
            return true;
    return from == to;
}

void attempt_enter(struct attempt *attempt, enum phase phase)
{
    assert(phase_may_follow((enum phase)attempt->phase, phase));
    attempt->phase = phase;
}

static size_t members_size(const struct attempt *attempt)
{
    return (size_t)attempt->member_count * sizeof(struct member);
}

static size_t listings_size(const struct attempt *attempt)
{
    return (size_t)attempt->catalogue.count * sizeof(struct listing);
}

struct attempt *attempt_create(int member_count, int room)
{
    struct attempt *attempt =
        calloc(1, sizeof *attempt + (size_t)member_count * sizeof(struct member));
    struct listing *items = malloc((size_t)MAX(room, 1) * sizeof *items);
    if (!attempt || !items) {
        free(attempt);
        free(items);
        return NULL;
    }
    attempt->member_count = member_count;
    attempt->catalogue = (struct catalogue){.items = items, .capacity = room};
    attempt->wait_status = NO_STATUS;
    return attempt;
}

struct attempt *attempt_copy(const struct attempt *attempt, int room)
{
    struct attempt *copy = attempt_create(attempt->member_count, attempt->catalogue.count + room);
    if (!copy)
        return NULL;
    struct catalogue own = copy->catalogue;
    memcpy(copy, attempt, sizeof *attempt + members_size(attempt));
    memcpy(own.items, attempt->catalogue.items, listings_size(attempt));
    own.count = attempt->catalogue.count;
    copy->catalogue = own;
    return copy;
}

void attempt_release(struct attempt **attempt)
{
    if (*attempt)
        free((*attempt)->catalogue.items);
    free(*attempt);
    *attempt = NULL;
}

void attempt_adopt(struct attempt *attempt, struct attempt *copy)
{
    struct catalogue outdated = attempt->catalogue;
    memcpy(attempt, copy, offsetof(struct attempt, next));
    memcpy(attempt->members, copy->members, members_size(attempt));
    attempt->catalogue = copy->catalogue;
    copy->catalogue = outdated;
}

/* A copy has its original's padding too, so bytes can be compared. */
bool attempt_differs(const struct attempt *one, const struct attempt *other, bool beside_log)
{
    size_t size = beside_log ? offsetof(struct attempt, logs) : offsetof(struct attempt, task);
    return memcmp(one, other, size) != 0 ||
           memcmp(one->members, other->members, members_size(one)) != 0 ||
           one->catalogue.count != other->catalogue.count ||
           memcmp(one->catalogue.items, other->catalogue.items, listings_size(one)) != 0;
}

struct member *attempt_member(const struct attempt *attempt, const char *node)
{
    for (int i = 0; i < attempt->member_count; i++)
        if (strcmp(attempt->members[i].name, node) == 0)
            return (struct member *)&attempt->members[i];
    return NULL;
}

bool attempt_is_over(const struct attempt *attempt)
{
    return attempt->phase >= PHASE_CLOSED;
}

int64_t attempt_log_backlog(const struct attempt *attempt)
{
    int64_t backlog = attempt->log_bytes;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        backlog -= attempt->logs[stream].received;
    return MAX(backlog, 0);
}

const char *phase_name(int64_t phase)
{
    static const char *const names[] = {
        [PHASE_PINNING] = "pinning",       [PHASE_STAGING] = "staging",
        [PHASE_RUNNING] = "running",       [PHASE_STOPPING] = "stopping",
        [PHASE_COLLECTING] = "collecting", [PHASE_PUBLISHING] = "publishing",
        [PHASE_CLOSED] = "closed",         [PHASE_REQUEUED] = "requeued",
        [PHASE_RETIRED] = "retired",
    };
    return names[phase];
}

const char *outcome_name(int64_t outcome)
{
    static const char *const names[] = {
        [OUTCOME_NONE] = "",           [OUTCOME_COMPLETED] = "completed",
        [OUTCOME_FAILED] = "failed",   [OUTCOME_CANCELLED] = "cancelled",
        [OUTCOME_TIMEOUT] = "timeout", [OUTCOME_INTERRUPTED] = "interrupted",
    };
    return names[outcome];
}
