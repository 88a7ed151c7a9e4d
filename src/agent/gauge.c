#include "agent/gauge.h"

#include <errno.h>

#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/base/token.h"
#include "lib/net/probe.h"

struct errand {
    struct agent *agent;
    char token[TOKEN_SIZE];
    char address[ADDRESS_SIZE];
    bool calls;
};

static char latest_token[TOKEN_SIZE]; /* the agent's lock guards it */

static const char *objection(void *context)
{
    const struct errand *errand = context;
    HOLD(&errand->agent->lock);
    if (agent_condition(errand->agent) != CONDITION_NONE)
        return "the node is no longer free";
    return text_equal(errand->token, latest_token) ? NULL : "erosd has called it off";
}

static void report(const struct errand *errand, const struct link_figures *figures,
                   const char *failure)
{
    char route[ROUTE_MAX];
    struct error error;
    TEXT_PUT(route, "/v1/nodes/%s/link", errand->agent->node->name);
    AUTO_JSON json_object *message = json_object_new_object();
    json_set_text(message, "token", errand->token);
    json_set_text(message, "failure", failure);
    json_set_integer(message, "bits_per_second", figures->bits_per_second);
    json_set_integer(message, "round_trip_us", figures->round_trip_us);
    AUTO(client_release) struct client client = agent_client(errand->agent);
    AUTO_JSON json_object *reply = client_post(&client, route, message, &error);
    if (!reply && error.code != ESTALE)
        log_line("cannot report on a link: %s", error.text);
}

static void *run(void *argument)
{
    AUTO_FREE struct errand *errand = argument;
    struct probe probe = {errand->token, errand->address, errand->agent->config.link_port,
                          objection, errand};
    struct link_figures figures = {0};
    struct error error;
    int status =
        errand->calls ? probe_call(&probe, &figures, &error) : probe_answer(&probe, &error);
    if (errand->calls || status < 0)
        report(errand, &figures, status < 0 ? error.text : NULL);
    return NULL;
}

void gauge_follow(struct agent *agent, const json_object *reply)
{
    const json_object *order = json_child(reply, "probe");
    HOLD(&agent->lock);
    if (text_equal(json_text(order, "token"), latest_token))
        return;
    TEXT_PUT(latest_token, "%s", json_text(order, "token"));
    struct errand *errand = *latest_token ? calloc(1, sizeof *errand) : NULL;
    if (!errand)
        return;
    errand->agent = agent;
    errand->calls = json_flag(order, "calls");
    TEXT_PUT(errand->token, "%s", latest_token);
    TEXT_PUT(errand->address, "%s", json_text(order, "address"));
    if (!thread_start(run, errand))
        free(errand);
}
