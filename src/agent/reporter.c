#include "agent/reporter.h"

#include "agent/inboxes.h"
#include <errno.h>

#include "agent/peer_server.h"
#include "agent/state/local_attempt.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define RETRY_SECONDS 0.25
#define CONNECT_SECONDS 1.5
/* A dead connection must be replaced soon, but an erosd with a slow disk must get its turn. */
#define LEAST_REPLY_SECONDS 4
#define MOST_REPLY_SECONDS 32

static json_object *describe_attempt(const struct local_attempt *attempt)
{
    const struct local_state *state = &attempt->state;
    struct local_report report = local_report_of(state);
    json_object *entry = local_report_to_json(&report);
    json_set_text(entry, "key", attempt->key);
    json_object *parts = json_add_array(entry, "parts");
    for (int i = 0; i < state->copy_count; i++)
        json_append(parts, part_to_json(&state->copies[i].part));
    return entry;
}

/* Waits for news. `*news` is then the count that the report covers. */
static json_object *compose(struct agent *agent, int64_t *news)
{
    HOLD(&agent->lock);
    while (agent->news_told == agent->news)
        pthread_cond_wait(&agent->changed, &agent->lock);
    *news = agent->news;
    json_object *report = json_object_new_object();
    json_set_integer(report, "protocol", PROTOCOL_VERSION);
    json_set_text(report, "boot_id", agent->boot_id);
    json_set_integer(report, "sequence", (int64_t)(clock_seconds() * 1e6));
    json_object *entries = json_add_array(report, "attempts");
    for (struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next) {
        json_object *entry = json_append(entries, describe_attempt(attempt));
        if (attempt->cache_news)
            json_set(entry, "cache", attempt->cache_news);
        attempt->cache_news = NULL; /* only a hint, which may be lost */
    }
    return report;
}

static const json_object *find_entry(const json_object *report, const char *key)
{
    JSON_FOREACH (entry, json_child(report, "attempts"))
        if (text_equal(json_text(entry, "key"), key))
            return entry;
    return NULL;
}

/* The tasks must see the details together with the order that they belong to. */
static void take_details(struct local_attempt *attempt, const json_object *order)
{
    json_object *details = json_child(order, "details");
    HOLD(&attempt->agent->lock);
    if (!text_equal(attempt->peer_address, json_text(order, "peer_address")))
        attempt->workers[WORKER_PEER].abandon = true;
    TEXT_PUT(attempt->peer_address, "%s", json_text(order, "peer_address"));
    if (!details)
        return;
    /* A source that has gone may have left a download hanging. */
    struct worker_slot *files = &attempt->workers[WORKER_FILES];
    if (files->task.kind == TASK_STAGE &&
        !json_object_equal(json_child(details, "start"), json_child(attempt->details, "start")))
        files->abandon = true;
    json_set_integer(details, "staging", json_integer(order, "staging"));
    json_object_put(attempt->details);
    attempt->details = json_copy(details);
}

static int obey(struct agent *agent, const json_object *object, const json_object *entry,
                struct error *error)
{
    const char *key = json_text(object, "key");
    struct order order = order_from_json(object);
    struct assignment assignment = assignment_from_json(json_child(object, "assignment"));
    bool is_member = assignment.member_count > 0;
    AUTO_LOCAL_ATTEMPT struct local_attempt *attempt =
        entry ? local_attempt_find(agent, key, error)
              : local_attempt_open(agent, key, &assignment, error);
    if (!attempt)
        return error->code == ESTALE ? 0 : -1;
    struct part parts[COPIES_MAX];
    enum wish wishes[COPIES_MAX];
    struct local_event event = {.kind = LOCAL_EVENT_ORDER,
                                .order = &order,
                                .assignment = is_member ? &assignment : NULL,
                                .parts = parts,
                                .wishes = wishes};
    JSON_FOREACH (part, json_child(entry, "parts")) {
        const json_object *wish = json_at(json_child(object, "wishes"), (size_t)event.part_count);
        if (!wish || part_from_json(&parts[event.part_count], part, error) < 0)
            break;
        wishes[event.part_count++] = (enum wish)json_object_get_int(wish);
    }
    local_attempt_notice_exit(attempt);
    take_details(attempt, object);
    return local_attempt_post(attempt, &event, error);
}

static int exchange(struct agent *agent, struct client *client, struct error *error)
{
    char route[ROUTE_MAX];
    int64_t news;
    TEXT_PUT(route, "/v1/nodes/%s/report", agent->node->name);
    AUTO_JSON json_object *report = compose(agent, &news);
    AUTO_JSON json_object *reply = client_post(client, route, report, error);
    if (!reply)
        return -1;
    peer_server_listen(agent, json_text(reply, "address"));
    if (!agent->node->relay_only)
        inboxes_follow_waiting_users(agent->config.scratch_dir, json_child(reply, "users"));
    JSON_FOREACH (order, json_child(reply, "orders"))
        if (obey(agent, order, find_entry(report, json_text(order, "key")), error) < 0)
            return -1;
    if (*json_text(reply, "failure"))
        return fail(error, "erosd: %s", json_text(reply, "failure"));
    HOLD(&agent->lock);
    agent->news_told = news;
    agent->orders_version = json_integer(reply, "orders_version");
    pthread_cond_broadcast(&agent->changed);
    return 0;
}

void *reporter_run(void *argument)
{
    struct agent *agent = argument;
    struct client client = agent_client(agent);
    client.connect_timeout = CONNECT_SECONDS;
    client.timeout = LEAST_REPLY_SECONDS;
    for (struct error error, last = {0};;) {
        double began_at = clock_seconds();
        if (exchange(agent, &client, &error) == 0) {
            client.timeout = LEAST_REPLY_SECONDS;
            *last.text = '\0';
            continue;
        }
        bool has_timed_out = clock_seconds() - began_at >= client.timeout;
        client.timeout =
            has_timed_out ? MIN(2 * client.timeout, MOST_REPLY_SECONDS) : LEAST_REPLY_SECONDS;
        log_changed(&last, &error);
        clock_sleep(RETRY_SECONDS);
    }
    return NULL;
}
