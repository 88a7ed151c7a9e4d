#include "agent/state/local_attempt.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

#include "agent/host/reset.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/cache.h"

#define STATE_FILE "state.json"
#define STATE_VERSION 1

static struct local_attempt *local_attempt_find(const struct agent *agent, const char *key)
{
    struct local_attempt *attempt = agent->attempts;
    while (attempt && strcmp(attempt->key, key) != 0)
        attempt = attempt->next;
    return attempt;
}

static bool is_key(const char *key)
{
    return *key && *key != '.' && !key[strspn(key, "0123456789abcdef.")] &&
           strlen(key) < ATTEMPT_KEY_MAX;
}

static struct local_attempt *local_attempt_create(struct agent *agent, const char *key,
                                                  const json_object *order)
{
    struct local_attempt *attempt = is_key(key) ? calloc(1, sizeof *attempt) : NULL;
    if (!attempt)
        return NULL;
    attempt->agent = agent;
    TEXT_PUT(attempt->key, "%s", key);
    TEXT_PUT(attempt->folder, "%s/%s", agent->config.scratch_dir, key);
    scratch_path(attempt->spool, agent->config.scratch_dir, key, "spool");
    attempt->job_id = json_integer(order, "job_id");
    identity_load(&attempt->user, (uid_t)json_integer(order, "uid"),
                  (gid_t)json_integer(order, "gid"));
    attempt->batch_step_pid = (pid_t)json_integer(order, "batch_step_pid");
    attempt->grace = agent->config.stop_timeout;
    pthread_mutex_init(&attempt->committing, NULL);
    attempt->users = thread_start(transfer_run, attempt) + thread_start(log_sender_run, attempt);
    if (attempt->users < 2)
        attempt->halting = attempt->fenced = true; /* made anew once it has gone */
    attempt->next = agent->attempts;
    return agent->attempts = attempt;
}

bool local_attempt_is_told(const struct local_attempt *attempt, const char *action)
{
    return strcmp(attempt->action, action) == 0;
}

static void obey(struct local_attempt *attempt, const json_object *order)
{
    TEXT_PUT(attempt->action, "%s", json_text(order, "action"));
    TEXT_PUT(attempt->record, "%s", json_text(order, "record"));
    TEXT_PUT(attempt->inputs, "%s", json_text(order, "inputs"));
    TEXT_PUT(attempt->first_checkpoint, "%s", json_text(order, "checkpoint"));
    TEXT_PUT(attempt->foreseen, "%s", json_text(order, "foreseen"));
    attempt->pinned = !*attempt->foreseen;
    if (local_attempt_is_told(attempt, ORDER_STOP) || local_attempt_is_told(attempt, ORDER_COLLECT))
        attempt->halting = true;
    attempt->signalled |= json_flag(order, "signalled");
    if (!json_child(order, "grace") || attempt->peers_lost)
        return;
    attempt->peers_lost = true;
    attempt->grace = (int)json_integer(order, "grace");
    if (attempt->agent->config.reset_connections)
        reset_connections(attempt->job_id, json_child(order, "lost_addresses"));
}

static bool is_ordered(const json_object *orders, const char *key)
{
    JSON_FOREACH (order, orders)
        if (text_equal(json_text(order, "key"), key))
            return true;
    return false;
}

void local_attempts_follow(struct agent *agent, const json_object *orders)
{
    for (struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next)
        if (!is_ordered(orders, attempt->key))
            attempt->halting = attempt->fenced = true;
    JSON_FOREACH (order, orders) {
        const char *key = json_text(order, "key");
        struct local_attempt *attempt = local_attempt_find(agent, key);
        if (attempt || (attempt = local_attempt_create(agent, key, order)))
            obey(attempt, order);
    }
    pthread_cond_broadcast(&agent->changed);
}

void local_attempt_interrupt(struct local_attempt *attempt, const char *reason, bool launch_failure)
{
    if (attempt->halting)
        return;
    log_line("stopping attempt %s: %s", attempt->key, reason);
    TEXT_PUT(attempt->reason, "%s", reason);
    attempt->launch_failure = launch_failure;
    attempt->halting = true;
    pthread_cond_broadcast(&attempt->agent->changed);
}

int local_attempt_save(struct local_attempt *attempt, struct error *error)
{
    static pthread_mutex_t saving = PTHREAD_MUTEX_INITIALIZER;
    HOLD(&saving);
    AUTO_JSON json_object *state = json_object_new_object();
    {
        HOLD(&attempt->agent->lock);
        json_set_integer(state, "version", STATE_VERSION);
        json_set_integer(state, "job_id", attempt->job_id);
        json_set_integer(state, "uid", attempt->user.uid);
        json_set_integer(state, "gid", attempt->user.gid);
        json_set_integer(state, "batch_step_pid", attempt->batch_step_pid);
        json_set_text(state, "reason", attempt->reason);
        json_set_text(state, "checkpoint", attempt->committed.manifest);
        json_set_text(state, "round", attempt->committed.round);
    }
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" STATE_FILE, attempt->folder);
    return json_save(path, state, 0600, error);
}

static void recover(struct agent *agent, const char *key)
{
    char path[PATH_MAX];
    struct error error;
    scratch_path(path, agent->config.scratch_dir, key, STATE_FILE);
    AUTO_JSON json_object *state = json_load(path, 1 << 16, &error);
    /* The state is written before the user's folder, so without it there is nothing to keep. */
    if (!state) {
        scratch_path(path, agent->config.scratch_dir, key, "");
        folder_remove(path, &error);
        return;
    }
    struct local_attempt *attempt = local_attempt_create(agent, key, state);
    if (!attempt)
        return;
    TEXT_PUT(attempt->committed.manifest, "%s", json_text(state, "checkpoint"));
    TEXT_PUT(attempt->committed.round, "%s", json_text(state, "round"));
    attempt->committed.number = *attempt->committed.manifest != '\0';
    if (*json_text(state, "reason"))
        local_attempt_interrupt(attempt, json_text(state, "reason"), false);
}

void local_attempts_recover(struct agent *agent)
{
    char cache[PATH_MAX];
    TEXT_PUT(cache, "%s/" SCRATCH_CACHE, agent->config.scratch_dir);
    agent->cache = cache_open(cache, (int64_t)agent->node->cache_mib << 20);
    DIR *folder = opendir(agent->config.scratch_dir);
    if (!folder)
        return;
    HOLD(&agent->lock);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_key(entry->d_name) && strchr(entry->d_name, '.'))
            recover(agent, entry->d_name);
    closedir(folder);
}

void local_attempt_route(char route[ROUTE_MAX], const struct local_attempt *attempt,
                         const char *action)
{
    text_put(route, ROUTE_MAX, "/v1/attempts/%s/%s", attempt->key, action);
}

json_object *local_attempt_message(const struct local_attempt *attempt)
{
    json_object *message = json_object_new_object();
    json_set_text(message, "node", attempt->agent->node->name);
    return message;
}

int local_attempt_report(struct client *client, const struct local_attempt *attempt,
                         const char *action, json_object *message, struct error *error)
{
    char route[ROUTE_MAX];
    local_attempt_route(route, attempt, action);
    AUTO_JSON json_object *plain = message ? NULL : local_attempt_message(attempt);
    AUTO_JSON json_object *reply = client_post(client, route, message ? message : plain, error);
    return reply ? 0 : -1;
}

struct local_attempt *local_attempt_visit(struct agent *agent, const char *key, uid_t sender,
                                          struct error *error)
{
    HOLD(&agent->lock);
    struct local_attempt *attempt = local_attempt_find(agent, key);
    if (!attempt || attempt->fenced) {
        error_set(error, ESTALE, "this attempt is over");
        return NULL;
    }
    if (attempt->user.uid != sender) {
        error_set(error, EACCES, "this attempt is another user's");
        return NULL;
    }
    attempt->users++;
    return attempt;
}

void local_attempt_leave(struct local_attempt *attempt)
{
    struct agent *agent = attempt->agent;
    HOLD(&agent->lock);
    attempt->users--;
    pthread_cond_broadcast(&agent->changed);
}
