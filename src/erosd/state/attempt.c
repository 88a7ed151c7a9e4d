#include "erosd/state/attempt.h"

#include <string.h>
#include <sys/wait.h>

#include "erosd/state/counters.h"
#include "erosd/state/fields.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

static const struct field member_fields[] = {
    FIELD(struct member, name),
    FIELD(struct member, boot_id),
    FIELD(struct member, staged),
    FIELD(struct member, stopped),
    FIELD(struct member, delivered),
    FIELD(struct member, published),
    FIELD(struct member, outputs),
    FIELD(struct member, skipped),
    FIELD(struct member, checkpoint),
    FIELD(struct member, round),
    FIELD(struct member, round_checkpoint),
    FIELD(struct member, offered_outputs),
    FIELD(struct member, offered_checkpoint),
    {0},
};

static const struct field cursor_fields[] = {
    FIELD(struct log_cursor, offset),
    FIELD(struct log_cursor, position),
    FIELD(struct log_cursor, used),
    {0},
};

static const struct field attempt_fields[] = {
    FIELD(struct attempt, key),
    FIELD(struct attempt, job_id),
    FIELD(struct attempt, token),
    FIELD(struct attempt, number),
    FIELD(struct attempt, uid),
    FIELD(struct attempt, gid),
    FIELD(struct attempt, variant),
    FIELD(struct attempt, passed_over),
    FIELD(struct attempt, record),
    FIELD(struct attempt, inputs),
    FIELD(struct attempt, inputs_key),
    FIELD(struct attempt, first_checkpoint),
    FIELD(struct attempt, checkpoint),
    FIELD(struct attempt, checkpoint_variant),
    FIELD(struct attempt, checkpoint_time),
    FIELD(struct attempt, launcher),
    FIELD(struct attempt, batch_step_pid),
    FIELD(struct attempt, restart_count),
    FIELD(struct attempt, host),
    FIELD(struct attempt, host_boot_id),
    FIELD(struct attempt, phase),
    FIELD(struct attempt, outcome),
    FIELD(struct attempt, wait_status),
    FIELD(struct attempt, reason),
    FIELD(struct attempt, cause),
    FIELD(struct attempt, failed_launches),
    FIELD(struct attempt, started),
    FIELD(struct attempt, stopping_since),
    FIELD(struct attempt, ended),
    FIELD(struct attempt, node_lost),
    FIELD(struct attempt, released),
    FIELD(struct attempt, unrecorded),
    FIELD(struct attempt, settled),
    FIELD(struct attempt, retired),
    FIELD(struct attempt, counted),
    FIELD(struct attempt, undelivered),
    FIELD(struct attempt, undeliverable),
    {0},
};

static size_t size_for(int member_count)
{
    return sizeof(struct attempt) + (size_t)member_count * sizeof(struct member);
}

struct attempt *attempt_create(int member_count)
{
    struct attempt *attempt = calloc(1, size_for(member_count));
    if (attempt)
        attempt->member_count = member_count;
    return attempt;
}

struct attempt *attempt_copy(const struct attempt *attempt)
{
    struct attempt *copy = attempt_create(attempt->member_count);
    return copy ? memcpy(copy, attempt, size_for(attempt->member_count)) : NULL;
}

static json_object *attempt_to_json(const struct attempt *attempt)
{
    json_object *row = fields_to_json(attempt_fields, attempt);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        json_set(row, stream_name(stream), fields_to_json(cursor_fields, &attempt->logs[stream]));
    json_object *members = json_add_array(row, "members");
    for (int i = 0; i < attempt->member_count; i++)
        json_append(members, fields_to_json(member_fields, &attempt->members[i]));
    return row;
}

struct attempt *attempt_from_json(const json_object *row)
{
    json_object *members = json_child(row, "members");
    struct attempt *attempt = attempt_create((int)json_count(members));
    if (!attempt)
        return NULL;
    fields_from_json(attempt_fields, attempt, row);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        fields_from_json(cursor_fields, &attempt->logs[stream],
                         json_child(row, stream_name(stream)));
    for (int i = 0; i < attempt->member_count; i++)
        fields_from_json(member_fields, &attempt->members[i], json_at(members, (size_t)i));
    return attempt;
}

void attempts_add(struct controller *controller, struct attempt *attempt)
{
    struct attempt *previous = attempt_last_of(controller, attempt->job_id, NULL);
    if (previous)
        previous->has_successor = true;
    attempt->next = controller->attempts;
    controller->attempts = attempt;
}

int attempts_load(struct controller *controller, struct error *error)
{
    AUTO_JSON json_object *rows = store_current_attempts(controller->store, error);
    JSON_FOREACH (row, rows) {
        struct attempt *attempt = attempt_from_json(row);
        if (!attempt)
            return fail_memory(error);
        attempts_add(controller, attempt);
    }
    return rows ? 0 : -1;
}

struct attempt *attempt_find(const struct controller *controller, const char *key,
                             struct error *error)
{
    LIST_FOREACH (attempt, controller->attempts)
        if (strcmp(attempt->key, key) == 0)
            return attempt;
    error_set(error, ESTALE, "this attempt is over");
    return NULL;
}

struct attempt *attempt_last_of(const struct controller *controller, int64_t job_id,
                                const char *token)
{
    /* The list has the newest first. */
    LIST_FOREACH (attempt, controller->attempts)
        if (attempt->job_id == job_id &&
            (!token || strncmp(attempt->token, token, TOKEN_SIZE - 1) == 0))
            return attempt;
    return NULL;
}

struct member *attempt_member(const struct attempt *attempt, const char *node)
{
    for (int i = 0; i < attempt->member_count; i++)
        if (strcmp(attempt->members[i].name, node) == 0)
            return (struct member *)&attempt->members[i];
    return NULL;
}

int attempt_save_quietly(struct controller *controller, struct attempt *attempt,
                         struct error *error)
{
    attempt_note_end(controller, attempt);
    AUTO_JSON json_object *row = attempt_to_json(attempt);
    attempt->unsaved = store_put_attempt(controller->store, row, error) < 0;
    return attempt->unsaved ? -1 : 0;
}

int attempt_save(struct controller *controller, struct attempt *attempt, struct error *error)
{
    if (attempt_save_quietly(controller, attempt, error) < 0)
        return -1;
    for (int i = 0; i < attempt->member_count; i++) {
        struct node *node = node_find(controller, attempt->members[i].name);
        if (node)
            node_tell(node);
    }
    pthread_cond_broadcast(&controller->news);
    controller_kick(controller);
    return 0;
}

void attempt_interrupt(struct attempt *attempt, const char *reason)
{
    if (*attempt->reason || attempt->phase > PHASE_COLLECTING ||
        (attempt->phase == PHASE_COLLECTING && attempt->released))
        return;
    TEXT_PUT(attempt->reason, "%s", reason);
    text_printable(attempt->reason);
    *attempt->outcome = '\0';
    if (attempt->phase >= PHASE_RUNNING)
        attempt->failed_launches = 0;
    attempt->phase = PHASE_STOPPING;
    attempt->stopping_since = time(NULL);
    log_line("job %lld: stopping attempt %lld: %s", (long long)attempt->job_id,
             (long long)attempt->number, reason);
}

void attempt_blame(struct attempt *attempt, const char *node, const char *cause,
                   bool launch_failure)
{
    if (*attempt->reason)
        return;
    char reason[sizeof attempt->reason];
    TEXT_PUT(reason, "%s: %s", node, cause);
    int64_t failed_before = attempt->failed_launches;
    attempt_interrupt(attempt, reason);
    attempt->failed_launches = launch_failure ? failed_before + 1 : 0;
}

void attempt_close(struct attempt *attempt, const char *outcome)
{
    if (outcome)
        TEXT_PUT(attempt->outcome, "%s", outcome);
    attempt->phase = PHASE_CLOSED;
    attempt->ended = time(NULL);
    log_line("job %lld: attempt %lld is over: %s", (long long)attempt->job_id,
             (long long)attempt->number, attempt->outcome);
}

const char *phase_name(int64_t phase)
{
    static const char *const names[] = {"pinning",    "staging",    "running", "stopping",
                                        "collecting", "publishing", "closed"};
    return names[phase];
}

json_object *attempt_report(const struct attempt *attempt)
{
    json_object *report = json_object_new_object();
    json_set_integer(report, "attempt", attempt->number);
    json_set_text(report, "variant", attempt->variant);
    json_object *nodes = json_add_array(report, "nodes");
    for (int i = 0; i < attempt->member_count; i++)
        json_append(nodes, json_object_new_string(attempt->members[i].name));
    json_set_text(report, "outcome",
                  *attempt->outcome ? attempt->outcome : phase_name(attempt->phase));
    json_set_text(report, "reason", attempt->reason);
    json_set_integer(report, "started", attempt->started);
    if (attempt->ended)
        json_set_integer(report, "ended", attempt->ended);
    int status = (int)attempt->wait_status;
    if (status != NO_STATUS)
        json_set_integer(report, "exit_code",
                         WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    if (attempt->checkpoint_time)
        json_set_integer(report, "last_checkpoint", attempt->checkpoint_time);
    return report;
}

json_object *attempt_history(const json_object *rows, const char *token)
{
    json_object *history = json_object_new_array();
    JSON_FOREACH (row, rows) {
        AUTO_FREE struct attempt *attempt = attempt_from_json(row);
        if (attempt && text_equal(attempt->token, token))
            json_append(history, attempt_report(attempt));
    }
    return history;
}
