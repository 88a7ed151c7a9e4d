#include "erosd/heartbeat.h"

#include "erosd/network/link_measure.h"
#include "erosd/power/wake.h"
#include "erosd/power/yield.h"
#include "erosd/reports/checkup.h"
#include "erosd/state/contact.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

static void await_news(struct controller *controller, const struct node *node,
                       const json_object *heartbeat)
{
    double seconds =
        MIN(heartbeat_idle_hold(controller->config.loss_timeout), json_real(heartbeat, "hold"));
    if (node->contact->is_hurried || seconds < HOLD_SECONDS)
        seconds = HOLD_SECONDS;
    double deadline = clock_seconds() + seconds;
    while (node->orders_version == json_integer(heartbeat, "orders_version") &&
           thread_wait_until(&node->contact->news, &controller->lock, deadline))
        ;
}

/* For a node without attempts, the same version and nothing else is not worth a credential. */
static bool is_no_news(const struct request *request, const struct node *node)
{
    return !node->has_attempts && json_object_object_length(request->reply) == 2 &&
           node->orders_version == json_integer(request->json, "orders_version");
}

int handle_heartbeat(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    struct ends ends = ends_of_socket(request->connection);
    HOLD(&controller->lock);
    struct node *node = node_find(controller, request->arguments[0]);
    if (!node)
        return fail_code(error, ENOENT, "the controller's eros.conf has no [node %s]",
                         request->arguments[0]);
    if (!*json_text(request->json, "state") || !*json_text(request->json, "boot_id"))
        return fail_code(error, EINVAL, "a heartbeat needs a state and a boot_id");
    if (contact_hear(controller, node, &ends, request->json)) {
        node_hear(controller, node, request->json);
        yield_hear(controller, node, request->json);
    }
    /* An agent of the first version takes any reply without orders for the end of its jobs. */
    if (json_integer(request->json, "protocol") != PROTOCOL_VERSION)
        return fail_code(error, EINVAL, "erosd speaks version %d; install one release on all hosts",
                         PROTOCOL_VERSION);
    await_news(controller, node, request->json);
    json_set_integer(request->reply, "protocol", PROTOCOL_VERSION);
    json_set_integer(request->reply, "orders_version", node->orders_version);
    if (node->contact->is_hurried)
        wake_ask_relay(json_add_array(request->reply, "wake"), controller, node);
    link_measure_ask(request->reply, node);
    checkup_ask(request->reply, controller, node);
    yield_answer(request->reply, controller, node);
    if (node->sleep_ordered)
        json_set_integer(request->reply, "sleep", node->sleepy_since);
    request->has_no_news = is_no_news(request, node);
    return 0;
}

static bool has_relaying_to_do(const struct controller *controller, const struct node *node)
{
    AUTO_JSON json_object *sleepers = json_object_new_array();
    wake_ask_relay(sleepers, controller, node);
    return json_count(sleepers) > 0;
}

int hurry_heartbeats(struct controller *controller, struct error *error)
{
    (void)error;
    HOLD(&controller->lock);
    bool is_waking = false;
    for (int i = 0; i < controller->config.node_count; i++)
        is_waking |= controller->nodes[i].wake.phase == WAKE_TRYING;
    for (int i = 0; i < controller->config.node_count; i++) {
        struct node *node = &controller->nodes[i];
        bool hurry = node->sleep_ordered || (is_waking && has_relaying_to_do(controller, node));
        if (hurry && !node->contact->is_hurried)
            node_tell(node);
        node->contact->is_hurried = hurry;
    }
    return 0;
}
