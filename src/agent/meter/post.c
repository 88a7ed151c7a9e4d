/*
 * Sends the records to erosd, on a connection of their own so that heartbeats stay small.
 *
 * While erosd is away, and before the agent ends, the unsent batches go to a file, and the next run
 * sends them first. The rows that are still being summed are stored under the number that their
 * batch will get, so erosd counts them once even if this run sends them after all. erosd remembers
 * only a node's last batch, so the file is brought up to date after each that it confirms.
 */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>

#include "agent/meter/meter.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define PROMPT_SECONDS 2.0
#define REGULAR_SECONDS 20.0
#define PROMPT_BYTES (64 << 10)
#define UNSENT_FILE "traffic.json"
#define UNSENT_VERSION 1
#define UNSENT_FILE_MAX (64U << 20)
#define UNSENT_BATCHES_MAX 16 /* each run of the agent adds up to two */

static void unsent_path(char path[PATH_MAX], const struct meter *meter)
{
    text_put(path, PATH_MAX, "%s/" UNSENT_FILE, meter->agent->config.scratch_dir);
}

void meter_recover(struct meter *meter)
{
    char path[PATH_MAX];
    struct error error;
    unsent_path(path, meter);
    AUTO_JSON json_object *stored = json_load(path, UNSENT_FILE_MAX, &error);
    meter->unsent = json_object_new_array();
    meter->has_file = stored || error.code != ENOENT;
    if (json_integer(stored, "version") != UNSENT_VERSION) {
        if (meter->has_file)
            log_line("the traffic records in %s are damaged or of a later version", path);
        return;
    }
    JSON_FOREACH (batch, json_child(stored, "batches"))
        if (json_child(batch, "series") && json_count(meter->unsent) < UNSENT_BATCHES_MAX)
            json_add_array(json_append(meter->unsent, json_object_get(batch)), "restraints");
}

/* A file that came back after a pulled plug would be counted again. */
static void remove_file(struct meter *meter)
{
    char path[PATH_MAX];
    unsent_path(path, meter);
    AUTO_CLOSE int folder = open(meter->agent->config.scratch_dir, O_RDONLY | O_CLOEXEC);
    if (unlink(path) == 0 && folder >= 0)
        fsync(folder);
    meter->has_file = false;
}

static void store(struct meter *meter)
{
    assert(thread_holds(&meter->storing));
    assert(!thread_holds(&meter->agent->lock));
    AUTO_JSON json_object *stored = json_object_new_object();
    json_set_integer(stored, "version", UNSENT_VERSION);
    json_object *batches = json_add_array(stored, "batches");
    JSON_FOREACH (batch, meter->unsent)
        json_append(batches, json_object_get(batch));
    {
        HOLD(&meter->lock);
        for (struct account *account = meter->accounts; account; account = account->next)
            meter_collect(account);
        if (meter->records.moves || meter->records.wire)
            json_append(batches, records_peek(&meter->records));
    }
    char path[PATH_MAX];
    struct error error;
    unsent_path(path, meter);
    if (json_count(batches) > 0) {
        if (json_save(path, stored, 0600, &error) == 0) {
            meter->has_file = true;
            return;
        }
        log_line("the unsent traffic records will not outlast a restart: %s", error.text);
    }
    remove_file(meter);
}

void traffic_store(struct agent *agent)
{
    struct meter *meter = agent->meter;
    if (!meter)
        return; /* a relay has none */
    HOLD(&meter->storing);
    store(meter);
}

static bool is_restrained(const struct account *account)
{
    return account->shares[DOWN].restraint || account->shares[UP].restraint;
}

static bool is_due(const struct meter *meter, double waited)
{
    bool urgent = meter->records.job_bytes >= PROMPT_BYTES;
    for (const struct account *account = meter->accounts; account; account = account->next)
        urgent |= is_restrained(account);
    return meter->has_news ||
           (meter->records.wire && waited >= (urgent ? PROMPT_SECONDS : REGULAR_SECONDS));
}

static void add_restraint(json_object *list, const struct account *account, enum direction way)
{
    const struct share *share = &account->shares[way];
    double allowance = share->allowance[FLOW_FILES];
    if (!share->restraint || isinf(allowance))
        return;
    json_object *entry = json_append(list, json_object_new_object());
    json_set_text(entry, "key", account->key);
    json_set_flag(entry, "up", way == UP);
    json_set_flag(entry, "heavy", share->restraint == RESTRAINT_HEAVY);
    json_set_integer(
        entry, "bytes_per_second",
        (int64_t)(share->restraint == RESTRAINT_HEAVY ? allowance : account->meter->limits[way]));
}

static void await_due(struct meter *meter)
{
    double start = clock_seconds();
    HOLD(&meter->lock);
    while (!is_due(meter, clock_seconds() - start))
        pthread_cond_wait(&meter->changed, &meter->lock);
}

static void close_batch(struct meter *meter)
{
    HOLD(&meter->storing);
    HOLD(&meter->lock);
    meter->has_news = false;
    json_object *batch = json_append(meter->unsent, records_take(&meter->records));
    json_object *restraints = json_add_array(batch, "restraints");
    for (const struct account *account = meter->accounts; account; account = account->next)
        for (enum direction way = 0; way < DIRECTION_COUNT; way++)
            add_restraint(restraints, account, way);
}

/* A copy, or NULL if there is none. */
static json_object *oldest_unsent(struct meter *meter)
{
    HOLD(&meter->storing);
    return json_count(meter->unsent) > 0 ? json_copy(json_at(meter->unsent, 0)) : NULL;
}

static void drop_oldest(struct meter *meter)
{
    HOLD(&meter->storing);
    json_object_array_del_idx(meter->unsent, 0, 1);
    if (meter->has_file && json_count(meter->unsent) > 0)
        store(meter);
    else if (meter->has_file)
        remove_file(meter);
}

static double last_round(struct meter *meter)
{
    HOLD(&meter->lock);
    return meter->sampled_at;
}

/* Returns once erosd has taken the batch, or has refused it for good. */
static void deliver(struct meter *meter, struct client *client, json_object *batch)
{
    static struct error last;
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/nodes/%s/traffic", meter->agent->node->name);
    for (double stored_at = -INFINITY;;) {
        struct error error;
        AUTO_JSON json_object *reply = client_post(client, route, batch, &error);
        if (reply)
            return;
        error_prefix(&error, "cannot report traffic");
        log_changed(&last, &error);
        if (error.code != EAGAIN)
            return;
        if (last_round(meter) > stored_at && clock_seconds() - stored_at >= REGULAR_SECONDS) {
            stored_at = clock_seconds();
            traffic_store(meter->agent);
        }
        clock_sleep(PROMPT_SECONDS);
        client_release(client);
        *client = agent_client(meter->agent); /* other paths may be up by now */
    }
}

void *meter_post_run(void *argument)
{
    struct meter *meter = argument;
    struct client client = agent_client(meter->agent);
    for (;;) {
        AUTO_JSON json_object *batch = oldest_unsent(meter);
        if (batch) {
            deliver(meter, &client, batch);
            drop_oldest(meter);
        } else {
            await_due(meter);
            close_batch(meter);
        }
    }
    return NULL;
}
