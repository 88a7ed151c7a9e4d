/* Sends the records to erosd, on a connection of their own so that heartbeats stay small. */
#include <errno.h>

#include "agent/meter/meter.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define PROMPT_SECONDS 2.0
#define REGULAR_SECONDS 20.0
#define PROMPT_BYTES (64 << 10)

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

static json_object *await_batch(struct meter *meter)
{
    double start = clock_seconds();
    HOLD(&meter->lock);
    while (!is_due(meter, clock_seconds() - start))
        pthread_cond_wait(&meter->changed, &meter->lock);
    meter->has_news = false;
    json_object *batch = records_take(&meter->records);
    json_object *restraints = json_add_array(batch, "restraints");
    for (const struct account *account = meter->accounts; account; account = account->next)
        for (enum direction way = 0; way < DIRECTION_COUNT; way++)
            add_restraint(restraints, account, way);
    return batch;
}

/* False if it is worth another try. */
static bool post(struct client *client, const char *route, json_object *batch, struct error *last)
{
    struct error error;
    AUTO_JSON json_object *reply = client_post(client, route, batch, &error);
    if (reply)
        return true;
    error_prefix(&error, "cannot report traffic");
    log_changed(last, &error);
    return error.code != EAGAIN;
}

void *meter_post_run(void *argument)
{
    struct meter *meter = argument;
    struct client client = agent_client(meter->agent);
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/nodes/%s/traffic", meter->agent->node->name);
    for (struct error last = {0};;) {
        AUTO_JSON json_object *batch = await_batch(meter);
        while (!post(&client, route, batch, &last)) {
            clock_sleep(PROMPT_SECONDS);
            client_release(&client);
            client = agent_client(meter->agent); /* other paths may be up by now */
        }
    }
    return NULL;
}
