#include "node/heartbeat.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "node/guest.h"
#include "node/power.h"
#include "node/processes.h"

#define RETRY_SECONDS 0.25

static json_object *compose(struct agent *agent, enum condition *condition)
{
    HOLD(&agent->lock);
    *condition = agent_condition(agent);
    json_object *heartbeat = json_object_new_object();
    json_set_text(heartbeat, "boot_id", agent->boot_id);
    json_set_text(heartbeat, "state", condition_presence(*condition));
    if (*condition != CONDITION_NONE)
        json_set_text(heartbeat, "detail", agent->conditions[*condition]);
    json_set_integer(heartbeat, "paused_until", agent->paused_until);
    if (agent->gpus_known) {
        json_object *gpu = json_add_object(heartbeat, "gpu");
        json_set_text(gpu, "model", agent->gpus.model);
        json_set_integer(gpu, "count", agent->gpus.count);
        json_set_integer(gpu, "memory_mib", agent->gpus.memory_mib);
        json_set_flag(gpu, "placeholder", agent->gpus.placeholder);
    }
    return heartbeat;
}

void *heartbeat_run(void *argument)
{
    struct agent *agent = argument;
    struct client client = agent_client(agent);
    client.timeout = PROMPT_REPLY_SECONDS;
    char route[ROUTE_MAX];
    TEXT_PUT(route, "/v1/nodes/%s/heartbeat", agent->node->name);
    /* erosd holds a heartbeat while it has no newer orders than these, which sets the pace. */
    int64_t orders_version = -1;
    for (struct error error, last = {0};;) {
        enum condition condition;
        AUTO_JSON json_object *heartbeat = compose(agent, &condition);
        power_report(agent, heartbeat);
        json_set_flag(heartbeat, "has_steps", any_step_is_running());
        json_set_integer(heartbeat, "orders_version",
                         condition == agent->announced ? orders_version : -1);
        AUTO_JSON json_object *reply = client_post(&client, route, heartbeat, &error);
        if (!reply) {
            log_changed(&last, &error);
            orders_version = -1;
            clock_sleep(RETRY_SECONDS);
            continue;
        }
        if (*last.text)
            log_line("erosd answers again");
        *last.text = '\0';
        orders_version = json_integer(reply, "orders_version");
        power_follow(agent, reply);
        HOLD(&agent->lock);
        agent->announced = condition;
        guests_follow(agent, json_child(reply, "orders"));
    }
    return NULL;
}
