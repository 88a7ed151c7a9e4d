#include "erosd/heartbeat.h"

#include "erosd/network/link_measure.h"
#include "erosd/power/wake.h"
#include "erosd/reports/checkup.h"
#include "erosd/state/attempt.h"
#include "erosd/state/contact.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

/* The job cannot go on without the lost node, so its survivors get only a moment. */
#define GRACE_AFTER_LOSS_SECONDS 2

static const char *action_for(const struct attempt *attempt, const struct member *member)
{
    switch (attempt->phase) {
    case PHASE_PINNING:
        return ORDER_FETCH;
    case PHASE_STAGING:
        return ORDER_STAGE;
    case PHASE_RUNNING:
        return ORDER_RUN;
    case PHASE_STOPPING:
        return ORDER_STOP;
    case PHASE_COLLECTING:
    case PHASE_PUBLISHING:
        return member->staged ? ORDER_COLLECT : NULL;
    default:
        return NULL;
    }
}

static void add_lost_addresses(json_object *order, const struct controller *controller,
                               const struct attempt *attempt)
{
    json_object *addresses = json_add_array(order, "lost_addresses");
    for (int i = 0; i < attempt->member_count; i++) {
        const struct node *node = node_find(controller, attempt->members[i].name);
        const node_info_t *info = cluster_find_node(&controller->cluster, attempt->members[i].name);
        if (node && node_is_absent(node) && info && info->node_addr)
            json_append(addresses, json_object_new_string(info->node_addr));
    }
}

static json_object *order_for(const struct controller *controller, const struct attempt *attempt,
                              const struct member *member, const char *action)
{
    json_object *order = json_object_new_object();
    json_set_text(order, "key", attempt->key);
    json_set_text(order, "action", action);
    json_set_integer(order, "job_id", attempt->job_id);
    json_set_integer(order, "uid", attempt->uid);
    json_set_integer(order, "gid", attempt->gid);
    json_set_text(order, "record", attempt->record);
    json_set_text(order, "inputs", attempt->inputs);
    if (attempt->phase == PHASE_PINNING)
        json_set_text(order, "foreseen", attempt->foreseen);
    json_set_text(order, "checkpoint", attempt->first_checkpoint);
    if (member == attempt->members)
        json_set_integer(order, "batch_step_pid", attempt->batch_step_pid);
    /* Slurm is sending SIGTERM itself. Another would kill whatever saves the job's work. */
    const struct job *job = queue_find(&controller->queue, attempt->job_id);
    if (attempt->phase > PHASE_RUNNING && attempt->created_at < controller->queue.loaded_at &&
        job && job->info->job_state & JOB_COMPLETING)
        json_set_flag(order, "signalled", true);
    if (attempt->node_lost) {
        json_set_integer(order, "grace", GRACE_AFTER_LOSS_SECONDS);
        add_lost_addresses(order, controller, attempt);
    }
    return order;
}

/* An agent that names no hold expects its answer after a second. */
static void await_news(struct controller *controller, const struct node *node,
                       const json_object *heartbeat)
{
    double seconds =
        MIN(heartbeat_idle_hold(controller->config.loss_timeout), json_real(heartbeat, "hold"));
    if (node->contact->is_hurried || !(seconds > HOLD_SECONDS))
        seconds = HOLD_SECONDS;
    double deadline = clock_seconds() + seconds;
    while (node->orders_version == json_integer(heartbeat, "orders_version") &&
           thread_wait_until(&node->contact->news, &controller->lock, deadline))
        ;
}

/* The same version of no orders, and nothing else, is not worth a credential. */
static bool is_no_news(const struct request *request)
{
    const json_object *reply = request->reply;
    return json_child(request->json, "hold") && json_object_object_length(reply) == 2 &&
           json_integer(reply, "orders_version") == json_integer(request->json, "orders_version") &&
           json_count(json_child(reply, "orders")) == 0;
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
    if (contact_hear(controller, node, &ends, request->json))
        node_hear(controller, node, request->json);
    await_news(controller, node, request->json);
    json_set_integer(request->reply, "orders_version", node->orders_version);
    if (node->contact->is_hurried)
        wake_ask_relay(json_add_array(request->reply, "wake"), controller, node);
    link_measure_ask(request->reply, node);
    checkup_ask(request->reply, controller, node);
    if (node->sleep_ordered)
        json_set_integer(request->reply, "sleep", node->sleepy_since);
    json_object *orders = json_add_array(request->reply, "orders");
    LIST_FOREACH (attempt, controller->attempts) {
        const struct member *member = attempt_member(attempt, node->name);
        /* A node discards an attempt with no order, so only a stored change withdraws one. */
        const char *action = !member            ? NULL
                             : attempt->unsaved ? ORDER_RUN
                                                : action_for(attempt, member);
        if (action)
            json_append(orders, order_for(controller, attempt, member, action));
    }
    request->has_no_news = is_no_news(request);
    return 0;
}
