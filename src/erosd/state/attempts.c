#include "erosd/state/attempts.h"

#include <string.h>
#include <sys/wait.h>

#include "erosd/state/attempt_row.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

const char *token_end(const char *token)
{
    return token + strnlen(token, KEY_TOKEN_LENGTH);
}

bool attempt_is_of_submission(const struct attempt *attempt, const char *token)
{
    return text_after(token_end(token), token_end(attempt->token));
}

void attempts_add(struct controller *controller, struct attempt *attempt)
{
    assert(thread_holds(&controller->lock) && thread_holds(&controller->posting));
    struct attempt *previous = attempt_last_of(controller, attempt->job_id, NULL);
    if (previous && text_equal(previous->token, attempt->token))
        previous->has_successor = true;
    else if (previous)
        previous->has_lost_its_id = true;
    attempt->next = controller->attempts;
    controller->attempts = attempt;
}

bool attempt_is_live(const struct attempt *attempt)
{
    return attempt->phase != PHASE_RETIRED && !attempt->has_successor;
}

struct attempt *attempt_find(const struct controller *controller, const char *key,
                             struct error *error)
{
    assert(thread_holds(&controller->lock) || thread_holds(&controller->posting));
    LIST_FOREACH (attempt, controller->attempts)
        if (strcmp(attempt->key, key) == 0 && attempt_is_live(attempt))
            return attempt;
    error_set(error, ESTALE, "this attempt is over");
    return NULL;
}

struct attempt *attempt_last_of(const struct controller *controller, int64_t job_id,
                                const char *token)
{
    assert(thread_holds(&controller->lock) || thread_holds(&controller->posting));
    size_t length = token ? strnlen(token, TOKEN_SIZE - 1) : 0;
    /* The list has the newest first. */
    LIST_FOREACH (attempt, controller->attempts)
        if (attempt->job_id == job_id && attempt_is_live(attempt) &&
            (!token || strncmp(attempt->token, token, length) == 0))
            return attempt;
    return NULL;
}

struct attempt *attempt_last_of_user(const struct controller *controller, const char *job,
                                     uid_t user, struct error *error)
{
    assert(thread_holds(&controller->lock) || thread_holds(&controller->posting));
    int job_id = 0;
    parse_count(job, 1, INT_MAX, &job_id);
    LIST_FOREACH (attempt, controller->attempts)
        if ((attempt->job_id == job_id || text_equal(attempt->array_task, job) ||
             text_equal(attempt->key, job)) &&
            attempt_is_live(attempt) && (attempt->uid == user || user == 0))
            return attempt;
    error_set(error, ENOENT, "nothing is kept of a job %s of yours", job);
    return NULL;
}

static const char *id_text(char text[24], int64_t job_id)
{
    text_put(text, 24, "%lld", (long long)job_id);
    return text;
}

void attempts_note_lost(struct controller *controller, const struct attempt_key *key)
{
    assert(thread_holds(&controller->lock));
    char id[24];
    if (!controller->lost_jobs)
        controller->lost_jobs = json_object_new_object();
    json_set_flag(controller->lost_jobs, id_text(id, key->job_id), true);
}

bool attempts_may_be_lost(const struct controller *controller, int64_t job_id)
{
    char id[24];
    return json_flag(controller->lost_jobs, id_text(id, job_id));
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
                  attempt->outcome ? outcome_name(attempt->outcome) : phase_name(attempt->phase));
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
        AUTO_ATTEMPT struct attempt *attempt = attempt_from_row(row);
        if (attempt && text_equal(attempt->token, token))
            json_append(history, attempt_report(attempt));
    }
    return history;
}
