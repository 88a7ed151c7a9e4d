#include "erosd/attempts/node_orders.h"

#include "erosd/attempts/peers.h"
#include "erosd/attempts/view.h"
#include "erosd/state/contact.h"
#include "lib/base/text.h"

static json_object *assignment_for(const struct attempt *attempt, const struct member *member)
{
    struct assignment assignment = {.job_id = attempt->job_id,
                                    .uid = attempt->uid,
                                    .gid = attempt->gid,
                                    .rank = member - attempt->members,
                                    .member_count = attempt->member_count,
                                    .batch_step_pid =
                                        member == attempt->members ? attempt->batch_step_pid : 0};
    TEXT_PUT(assignment.variant, "%s", attempt->variant);
    return assignment_to_json(&assignment);
}

static void add_members(json_object *details, const struct controller *controller,
                        const struct attempt *attempt)
{
    json_object *members = json_add_array(details, "members");
    for (int i = 0; i < attempt->member_count; i++) {
        const struct node *node = node_find(controller, attempt->members[i].name);
        json_object *member = json_append(members, json_object_new_object());
        json_set_text(member, "name", attempt->members[i].name);
        json_set_text(member, "address", node ? node->contact->slurm_address : "");
    }
}

static void add_lost_addresses(json_object *details, const struct controller *controller,
                               const struct attempt *attempt)
{
    json_object *addresses = json_add_array(details, "lost_addresses");
    for (int i = 0; i < attempt->member_count; i++) {
        const struct node *node = node_find(controller, attempt->members[i].name);
        const node_info_t *info = cluster_find_node(&controller->cluster, attempt->members[i].name);
        if (node && node_is_absent(node) && info && info->node_addr)
            json_append(addresses, json_object_new_string(info->node_addr));
    }
}

static void add_start(json_object *details, const struct controller *controller,
                      const struct attempt *attempt, const struct node *node)
{
    const struct catalogue *catalogue = &attempt->catalogue;
    struct selection start;
    const struct part *parts[NODES_MAX];
    catalogue_start(&start, catalogue);
    int count = catalogue_parts_of(parts, catalogue, &start);
    json_object *list = json_add_array(details, "start");
    for (int i = 0; i < count; i++) {
        json_object *item = json_append(list, json_object_new_object());
        json_set_text(item, "manifest", parts[i]->manifest);
        json_set_integer(item, "attempt", parts[i]->attempt);
        json_set(item, "sources",
                 peer_sources(controller, catalogue_find(catalogue, parts[i]), node));
    }
}

/* What the node's tasks need, and its state machine does not. */
static json_object *details_for(const struct controller *controller, const struct attempt *attempt,
                                const struct node *node, const struct order *order)
{
    json_object *details = json_object_new_object();
    json_set_text(details, "record", attempt->record);
    json_set_text(details, "inputs", attempt->inputs);
    json_set_text(details, "foreseen", attempt->foreseen);
    if (order->action == ACTION_STAGE)
        add_start(details, controller, attempt, node);
    if (attempt_member(attempt, node->name) == attempt->members)
        add_members(details, controller, attempt);
    if (order->has_lost_member)
        add_lost_addresses(details, controller, attempt);
    return details;
}

json_object *order_for(const struct controller *controller, const struct attempt *attempt,
                       const struct node *node, const struct reported *reported)
{
    assert(thread_holds(&controller->lock));
    struct attempt_view seen;
    const struct view *view = attempt_view(&seen, controller, attempt);
    struct order order = attempt_order(attempt, reported->parsed.number, node->name, view);
    const struct node *peer = peer_of(node);
    TEXT_PUT(order.peer, "%s", peer ? peer->name : "");
    json_object *object = order_to_json(&order);
    json_set_text(object, "key", reported->key);
    json_set_text(object, "peer_address", peer ? peer->contact->slurm_address : "");
    json_object *wishes = json_add_array(object, "wishes");
    for (int i = 0; i < reported->part_count; i++)
        json_append(wishes, json_object_new_int(
                                (int)attempt_wish(attempt, &reported->parts[i], node->name, view)));
    const struct member *member = attempt_member(attempt, node->name);
    if (member && reported->parsed.number == attempt->number) {
        json_set(object, "assignment", assignment_for(attempt, member));
        json_set(object, "details", details_for(controller, attempt, node, &order));
    }
    return object;
}

json_object *order_without_job(const struct controller *controller, const struct reported *reported,
                               bool is_lost)
{
    json_object *object =
        order_to_json(&(struct order){.action = is_lost ? ACTION_RELEASE : ACTION_KILL});
    json_set_text(object, "key", reported->key);
    json_object *wishes = json_add_array(object, "wishes");
    for (int i = 0; i < reported->part_count; i++) {
        const struct part *part = &reported->parts[i];
        enum wish wish = WISH_DROP;
        if (is_lost && time(NULL) - part->time < controller->config.keep_for)
            wish = WISH_KEEP;
        json_append(wishes, json_object_new_int((int)wish));
    }
    return object;
}
