#include "agent/link_measure.h"

#include <errno.h>

#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/base/token.h"
#include "lib/net/probe.h"

struct measurement {
    struct agent *agent;
    char token[TOKEN_SIZE];
    char address[ADDRESS_SIZE];
    bool calls;
};

static char latest_token[TOKEN_SIZE]; /* the agent's lock guards it */

static const char *objection(void *context)
{
    const struct measurement *measurement = context;
    HOLD(&measurement->agent->lock);
    if (agent_condition(measurement->agent) != CONDITION_NONE)
        return "the node is no longer free";
    return text_equal(measurement->token, latest_token) ? NULL : "erosd has called it off";
}

static void report(const struct measurement *measurement, const struct link_figures *figures,
                   const char *failure)
{
    char route[ROUTE_MAX];
    struct error error;
    TEXT_PUT(route, "/v1/nodes/%s/link", measurement->agent->node->name);
    AUTO_JSON json_object *message = json_object_new_object();
    json_set_text(message, "token", measurement->token);
    json_set_text(message, "failure", failure);
    json_set_integer(message, "bits_per_second", figures->bits_per_second);
    json_set_integer(message, "round_trip_us", figures->round_trip_us);
    AUTO(client_release) struct client client = agent_client(measurement->agent);
    AUTO_JSON json_object *reply = client_post(&client, route, message, &error);
    if (!reply && error.code != ESTALE)
        log_line("cannot report on a link: %s", error.text);
}

static void *run(void *argument)
{
    AUTO_FREE struct measurement *measurement = argument;
    struct probe probe = {measurement->token, measurement->address,
                          measurement->agent->config.link_port, objection, measurement};
    struct link_figures figures = {0};
    struct error error;
    int status =
        measurement->calls ? probe_call(&probe, &figures, &error) : probe_answer(&probe, &error);
    if (measurement->calls || status < 0)
        report(measurement, &figures, status < 0 ? error.text : NULL);
    return NULL;
}

void link_measure_follow(struct agent *agent, const json_object *reply)
{
    const json_object *order = json_child(reply, "probe");
    HOLD(&agent->lock);
    if (text_equal(json_text(order, "token"), latest_token))
        return;
    TEXT_PUT(latest_token, "%s", json_text(order, "token"));
    struct measurement *measurement = *latest_token ? calloc(1, sizeof *measurement) : NULL;
    if (!measurement)
        return;
    measurement->agent = agent;
    measurement->calls = json_flag(order, "calls");
    TEXT_PUT(measurement->token, "%s", latest_token);
    TEXT_PUT(measurement->address, "%s", json_text(order, "address"));
    if (!thread_start(run, measurement))
        free(measurement);
}
