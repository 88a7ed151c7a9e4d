/*
 * Each path has three threads. One always has a heartbeat waiting at erosd, which holds it until it
 * has news or a few seconds have passed. The second sends the node's own news without that wait.
 *
 * An overdue reply may be lost, and then only a new connection helps. Or it may stand in a long
 * queue, in which a new connection would stand twice. So the first thread waits on, while the third
 * tries new connections and calls the wait off if one gets through.
 */
#include "agent/heartbeat.h"

#include <assert.h>

#include "agent/checkup.h"
#include "agent/host/steps.h"
#include "agent/link_measure.h"
#include "agent/owner/power.h"
#include "agent/owner/yield.h"
#include "agent/state/local_attempt.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/net/endpoints.h"
#include "lib/net/path_counters.h"
#include "lib/net/reach.h"

#define RETRY_SECONDS 0.25
#define CONNECT_SECONDS 1.5 /* so that a SYN goes out at least once a second */
#define UNROUTED_SECONDS 1.0
#define NO_ORDERS (-1)
#define UNSIGNED_IN_A_ROW_MAX 15

struct path {
    struct agent *agent;
    const char *host;
    atomic_bool is_controller; /* it is the address of Controller, which every node may use */
    atomic_bool answers;
    _Atomic double overdue_at; /* of the first thread's reply; 0 if it awaits none */
    atomic_bool is_overtaken;
};

static struct path paths[HOST_ADDRESSES_MAX + 1];

/* One heartbeat is composed, or one reply followed, at a time. Take it before the agent's lock. */
static pthread_mutex_t exchanging = PTHREAD_MUTEX_INITIALIZER;
static int64_t orders_version = NO_ORDERS;
static int64_t confirmed_sequence;

struct beat {
    json_object *message;
    enum condition condition;
    double hold;
    int64_t orders_version; /* as it was composed */
};

static void beat_release(struct beat *beat)
{
    json_object_put(beat->message);
}

/* What erosd must hear of as soon as it changes. Call with the agent's lock held. */
static json_object *describe(const struct agent *agent)
{
    assert(thread_holds(&agent->lock));
    enum condition condition = agent_condition(agent);
    json_object *heartbeat = json_object_new_object();
    json_set_integer(heartbeat, "protocol", PROTOCOL_VERSION);
    json_set_text(heartbeat, "boot_id", agent->boot_id);
    json_set_text(heartbeat, "state", condition_presence(condition));
    if (condition != CONDITION_NONE)
        json_set_text(heartbeat, "detail", agent->conditions[condition]);
    struct lending lending = agent_lending(agent);
    lending_to_json(heartbeat, &lending);
    if (agent->has_own_hours)
        json_set_flag(heartbeat, "has_own_hours", true);
    yield_report(heartbeat, agent);
    if (agent->gpus_known) {
        json_object *gpu = json_add_object(heartbeat, "gpu");
        json_set_text(gpu, "model", agent->gpus.model);
        json_set_integer(gpu, "count", agent->gpus.count);
        json_set_integer(gpu, "memory_mib", agent->gpus.memory_mib);
        json_set_integer(gpu, "taken_mib", agent->gpu_taken_mib);
        json_set_flag(gpu, "placeholder", agent->gpus.placeholder);
    }
    return heartbeat;
}

static struct beat compose(struct agent *agent, bool at_once)
{
    assert(!thread_holds(&agent->lock));
    HOLD(&exchanging);
    struct beat beat = {.orders_version = orders_version};
    int loss_timeout = agent->config.loss_timeout;
    bool has_steps = steps_are_running();
    {
        HOLD(&agent->lock);
        beat.message = describe(agent);
        beat.condition = agent_condition(agent);
        bool has_jobs = has_steps || local_attempts_are_before(agent, LOCAL_CLEARED);
        beat.hold = has_jobs ? heartbeat_hold(loss_timeout) : heartbeat_idle_hold(loss_timeout);
        at_once |= beat.condition != agent->announced;
    }
    power_report(agent, beat.message);
    json_set_flag(beat.message, "has_steps", has_steps);
    /* Heartbeats overtake each other. The clock orders them across a restart of the agent too. */
    json_set_integer(beat.message, "sequence", (int64_t)(clock_seconds() * 1e6));
    json_set_real(beat.message, "hold", beat.hold);
    json_set_integer(beat.message, "orders_version", at_once ? NO_ORDERS : orders_version);
    return beat;
}

static void follow(struct agent *agent, const struct beat *beat, const json_object *reply)
{
    int64_t protocol = json_integer(reply, "protocol");
    agent_set_condition(agent, CONDITION_WRONG_VERSION,
                        protocol == PROTOCOL_VERSION ? NULL : "upgrade erosd");
    HOLD(&exchanging);
    /*
     * If other orders have come meanwhile, these may be older.
     * Should they be newer, erosd answers the next heartbeat with them at once.
     */
    int64_t version = json_integer(reply, "orders_version");
    if (orders_version != beat->orders_version && orders_version != version)
        return;
    orders_version = version;
    power_follow(agent, reply);
    link_measure_follow(agent, reply);
    checkup_follow(agent, reply);
    HOLD(&agent->lock);
    if (json_integer(beat->message, "sequence") > confirmed_sequence) {
        confirmed_sequence = json_integer(beat->message, "sequence");
        agent->announced = beat->condition;
    }
    yield_follow(reply);
    agent->news += version != agent->orders_version && !agent->node->relay_only;
    pthread_cond_broadcast(&agent->changed);
}

static void wait_patiently(struct path *path, struct client *client)
{
    path->is_overtaken = false;
    path->overdue_at = clock_seconds() + (path->answers ? client->timeout : CONNECT_SECONDS);
    client->abandon = &path->is_overtaken;
    client->connect_timeout += path->agent->config.loss_timeout;
    client->timeout += path->agent->config.loss_timeout;
}

/*
 * Only the first thread has `ends`.
 * Returns 1 for the unsigned "no news", which is no answer to a heartbeat sent `at_once`.
 */
static int exchange(struct path *path, struct client *client, const struct ends *ends, bool at_once,
                    struct error *error)
{
    struct agent *agent = path->agent;
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/nodes/%s/heartbeat", agent->node->name);
    AUTO(beat_release) struct beat beat = compose(agent, at_once);
    if (ends && *ends->remote) {
        path_counters_refresh();
        json_set_integer(beat.message, "retransmissions", path_counters_of(ends).retransmissions);
    }
    client->connect_timeout = CONNECT_SECONDS;
    client->timeout = PROMPT_REPLY_SECONDS;
    if (!at_once)
        client->timeout += beat.hold - HOLD_SECONDS;
    if (ends)
        wait_patiently(path, client);
    client->takes_no_news = json_integer(beat.message, "orders_version") != NO_ORDERS;
    double earliest_next = clock_seconds() + RETRY_SECONDS;
    AUTO_JSON json_object *reply = client_post(client, route, beat.message, error);
    if (!reply)
        return -1;
    if (json_child(reply, "orders_version")) {
        follow(agent, &beat, reply);
        return 0;
    }
    clock_sleep(MAX(earliest_next - clock_seconds(), 0)); /* a forger must not set the pace */
    return 1;
}

static void *send_on_change(void *argument)
{
    struct path *path = argument;
    struct agent *agent = path->agent;
    for (AUTO_JSON json_object *told = NULL;;) {
        {
            HOLD(&agent->lock);
            json_object *now;
            while (json_object_equal(now = describe(agent), told)) {
                json_object_put(now);
                pthread_cond_wait(&agent->changed, &agent->lock);
            }
            json_object_put(told);
            told = now;
        }
        /* If this fails, or the path is failing, the next heartbeat says the same. */
        struct error ignored;
        AUTO(client_release) struct client client = client_for_host(path->host, agent->config.port);
        if (path->answers)
            exchange(path, &client, NULL, true, &ignored);
    }
    return NULL;
}

static void *overtake_overdue(void *argument)
{
    struct path *path = argument;
    for (;;) {
        double overdue_at = path->overdue_at;
        double rest = overdue_at > 0 ? overdue_at - clock_seconds() : CONNECT_SECONDS;
        if (rest > 0) {
            clock_sleep(MIN(rest, CONNECT_SECONDS));
            continue;
        }
        struct error ignored;
        AUTO(client_release)
        struct client client = client_for_host(path->host, path->agent->config.port);
        if (exchange(path, &client, NULL, true, &ignored) == 0 &&
            atomic_compare_exchange_strong(&path->overdue_at, &overdue_at, 0))
            path->is_overtaken = true;
        clock_sleep(RETRY_SECONDS);
    }
    return NULL;
}

static void *keep_beating(void *argument)
{
    struct path *path = argument;
    const struct config *config = &path->agent->config;
    /* Plain TCP, since each connection is to vouch for its own path. */
    struct client client = client_for_host(path->host, config->port);
    int unsigned_replies = 0;
    for (struct error error, last = {0};;) {
        if (!path->is_controller && !is_within_reach(config, path->host)) {
            path->answers = false;
            clock_sleep(UNROUTED_SECONDS);
            continue;
        }
        struct ends ends = client_ends(&client);
        bool at_once = !path->answers || unsigned_replies == UNSIGNED_IN_A_ROW_MAX;
        int status = exchange(path, &client, &ends, at_once, &error);
        path->overdue_at = 0;
        unsigned_replies = status > 0 ? unsigned_replies + 1 : 0;
        path->answers = status >= 0;
        if (!path->answers) {
            log_changed(&last, &error);
            clock_sleep(RETRY_SECONDS);
        } else if (*last.text) {
            log_line("erosd answers again at %s", path->host);
            *last.text = '\0';
        }
    }
    return NULL;
}

/* Controller is most often just the name of one of the Addresses, whose path then serves. */
static void *beat_by_name(void *argument)
{
    struct path *path = argument;
    const struct config *config = &path->agent->config;
    union address address;
    char numeric[ADDRESS_SIZE];
    struct error error;
    struct error last = {0};
    while (config->addresses.count > 0 && address_find(&address, path->host, 0, &error) < 0) {
        log_changed(&last, &error);
        clock_sleep(UNROUTED_SECONDS);
    }
    for (int i = 0; i < config->addresses.count; i++) {
        address_write(numeric, &address);
        if (text_equal(numeric, paths[i].host)) {
            paths[i].is_controller = true;
            return NULL;
        }
    }
    path->is_controller = true;
    return keep_beating(path);
}

int heartbeats_start(struct agent *agent, struct error *error)
{
    const struct addresses *addresses = &agent->config.addresses;
    if (endpoints_offer(&agent->config, agent->node, error) < 0)
        return -1;
    for (int i = 0; i <= addresses->count; i++) {
        bool by_name = i == addresses->count;
        paths[i].agent = agent;
        paths[i].host = by_name ? agent->config.controller : addresses->items[i];
        if (!thread_start(by_name ? beat_by_name : keep_beating, &paths[i]) ||
            !thread_start(send_on_change, &paths[i]) || !thread_start(overtake_overdue, &paths[i]))
            return fail(error, "cannot start a thread");
    }
    return 0;
}
