#include "agent/state/guest.h"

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

static struct guest *guest_find(const struct agent *agent, const char *key)
{
    struct guest *guest = agent->guests;
    while (guest && strcmp(guest->key, key) != 0)
        guest = guest->next;
    return guest;
}

static bool is_key(const char *key)
{
    return *key && *key != '.' && !key[strspn(key, "0123456789abcdef.")] &&
           strlen(key) < ATTEMPT_KEY_MAX;
}

static struct guest *guest_create(struct agent *agent, const char *key, const json_object *order)
{
    struct guest *guest = is_key(key) ? calloc(1, sizeof *guest) : NULL;
    if (!guest)
        return NULL;
    guest->agent = agent;
    TEXT_PUT(guest->key, "%s", key);
    TEXT_PUT(guest->folder, "%s/%s", agent->config.scratch_dir, key);
    scratch_path(guest->spool, agent->config.scratch_dir, key, "spool");
    guest->job_id = json_integer(order, "job_id");
    identity_load(&guest->user, (uid_t)json_integer(order, "uid"),
                  (gid_t)json_integer(order, "gid"));
    guest->batch_step_pid = (pid_t)json_integer(order, "batch_step_pid");
    guest->grace = agent->config.stop_timeout;
    pthread_mutex_init(&guest->committing, NULL);
    guest->users = thread_start(porter_run, guest) + thread_start(courier_run, guest);
    if (guest->users < 2)
        guest->halting = guest->fenced = true; /* made anew once it has gone */
    guest->next = agent->guests;
    return agent->guests = guest;
}

bool guest_is_told(const struct guest *guest, const char *action)
{
    return strcmp(guest->action, action) == 0;
}

static void obey(struct guest *guest, const json_object *order)
{
    TEXT_PUT(guest->action, "%s", json_text(order, "action"));
    TEXT_PUT(guest->record, "%s", json_text(order, "record"));
    TEXT_PUT(guest->inputs, "%s", json_text(order, "inputs"));
    TEXT_PUT(guest->first_checkpoint, "%s", json_text(order, "checkpoint"));
    TEXT_PUT(guest->foreseen, "%s", json_text(order, "foreseen"));
    guest->pinned = !*guest->foreseen;
    if (guest_is_told(guest, ORDER_STOP) || guest_is_told(guest, ORDER_COLLECT))
        guest->halting = true;
    guest->signalled |= json_flag(order, "signalled");
    if (!json_child(order, "grace") || guest->peers_lost)
        return;
    guest->peers_lost = true;
    guest->grace = (int)json_integer(order, "grace");
    if (guest->agent->config.reset_connections)
        reset_connections(guest->job_id, json_child(order, "lost_addresses"));
}

static bool is_ordered(const json_object *orders, const char *key)
{
    JSON_FOREACH (order, orders)
        if (text_equal(json_text(order, "key"), key))
            return true;
    return false;
}

void guests_follow(struct agent *agent, const json_object *orders)
{
    for (struct guest *guest = agent->guests; guest; guest = guest->next)
        if (!is_ordered(orders, guest->key))
            guest->halting = guest->fenced = true;
    JSON_FOREACH (order, orders) {
        const char *key = json_text(order, "key");
        struct guest *guest = guest_find(agent, key);
        if (guest || (guest = guest_create(agent, key, order)))
            obey(guest, order);
    }
    pthread_cond_broadcast(&agent->changed);
}

void guest_interrupt(struct guest *guest, const char *reason, bool launch_failure)
{
    if (guest->halting)
        return;
    log_line("stopping attempt %s: %s", guest->key, reason);
    TEXT_PUT(guest->reason, "%s", reason);
    guest->launch_failure = launch_failure;
    guest->halting = true;
    pthread_cond_broadcast(&guest->agent->changed);
}

int guest_save(struct guest *guest, struct error *error)
{
    static pthread_mutex_t saving = PTHREAD_MUTEX_INITIALIZER;
    HOLD(&saving);
    AUTO_JSON json_object *state = json_object_new_object();
    {
        HOLD(&guest->agent->lock);
        json_set_integer(state, "version", STATE_VERSION);
        json_set_integer(state, "job_id", guest->job_id);
        json_set_integer(state, "uid", guest->user.uid);
        json_set_integer(state, "gid", guest->user.gid);
        json_set_integer(state, "batch_step_pid", guest->batch_step_pid);
        json_set_text(state, "reason", guest->reason);
        json_set_text(state, "checkpoint", guest->committed.manifest);
        json_set_text(state, "round", guest->committed.round);
    }
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" STATE_FILE, guest->folder);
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
    struct guest *guest = guest_create(agent, key, state);
    if (!guest)
        return;
    TEXT_PUT(guest->committed.manifest, "%s", json_text(state, "checkpoint"));
    TEXT_PUT(guest->committed.round, "%s", json_text(state, "round"));
    guest->committed.number = *guest->committed.manifest != '\0';
    if (*json_text(state, "reason"))
        guest_interrupt(guest, json_text(state, "reason"), false);
}

void guests_recover(struct agent *agent)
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

void guest_route(char route[ROUTE_MAX], const struct guest *guest, const char *action)
{
    text_put(route, ROUTE_MAX, "/v1/attempts/%s/%s", guest->key, action);
}

json_object *guest_message(const struct guest *guest)
{
    json_object *message = json_object_new_object();
    json_set_text(message, "node", guest->agent->node->name);
    return message;
}

int guest_report(struct client *client, const struct guest *guest, const char *action,
                 json_object *message, struct error *error)
{
    char route[ROUTE_MAX];
    guest_route(route, guest, action);
    AUTO_JSON json_object *plain = message ? NULL : guest_message(guest);
    AUTO_JSON json_object *reply = client_post(client, route, message ? message : plain, error);
    return reply ? 0 : -1;
}

struct guest *guest_visit(struct agent *agent, const char *key, uid_t sender, struct error *error)
{
    HOLD(&agent->lock);
    struct guest *guest = guest_find(agent, key);
    if (!guest || guest->fenced) {
        error_set(error, ESTALE, "this attempt is over");
        return NULL;
    }
    if (guest->user.uid != sender) {
        error_set(error, EACCES, "this attempt is another user's");
        return NULL;
    }
    guest->users++;
    return guest;
}

void guest_leave(struct guest *guest)
{
    struct agent *agent = guest->agent;
    HOLD(&agent->lock);
    guest->users--;
    pthread_cond_broadcast(&agent->changed);
}
