#include "agent/checkup.h"

#include <time.h>

#include "agent/gpu_watch.h"
#include "cli/doctor/facts.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define POST_SECONDS 5

struct inquiry {
    struct agent *agent;
    json_object *questions;
};

static json_object *gather(struct agent *agent)
{
    json_object *facts = facts_gather(&agent->config);
    if (!agent->node->relay_only)
        json_set(facts, "gpu", gpu_watch_facts(agent));
    return facts;
}

static void *answer(void *argument)
{
    AUTO_FREE struct inquiry *inquiry = argument;
    AUTO_JSON json_object *questions = inquiry->questions;
    AUTO_JSON json_object *facts = gather(inquiry->agent);
    json_set(facts, "accounts", accounts_compare(json_child(questions, "accounts")));
    json_set_integer(facts, "round", json_integer(questions, "round"));
    json_set_integer(facts, "time", time(NULL));
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/nodes/%s/facts", inquiry->agent->node->name);
    struct error error;
    AUTO(client_release) struct client client = agent_client(inquiry->agent);
    client.timeout = POST_SECONDS;
    AUTO_JSON json_object *reply = client_post(&client, route, facts, &error);
    if (!reply)
        log_line("cannot answer eros doctor: %s", error.text);
    return NULL;
}

void checkup_follow(struct agent *agent, const json_object *reply)
{
    static _Atomic int64_t answered;
    json_object *questions = json_child(reply, "checkup");
    int64_t round = json_integer(questions, "round");
    if (!round || atomic_exchange(&answered, round) == round)
        return;
    struct inquiry *inquiry = calloc(1, sizeof *inquiry);
    if (!inquiry)
        return;
    inquiry->agent = agent;
    inquiry->questions = json_copy(questions);
    if (!thread_start(answer, inquiry)) {
        json_object_put(inquiry->questions);
        free(inquiry);
    }
}

int handle_own_facts(void *context, struct request *request, struct error *error)
{
    (void)error;
    struct agent *agent = context;
    json_set_text(request->reply, "name", agent->node->name);
    json_set(request->reply, "facts", gather(agent));
    return 0;
}
