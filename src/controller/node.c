#include "controller/node.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "controller/fields.h"

static const struct field fields[] = {
    FIELD(struct node, name),
    FIELD(struct node, boot_id),
    FIELD(struct node, state),
    FIELD(struct node, detail),
    FIELD(struct node, since),
    FIELD(struct node, gpu_model),
    FIELD(struct node, gpu_count),
    FIELD(struct node, gpu_memory_mib),
    FIELD(struct node, gpu_placeholder),
    FIELD(struct node, card_features),
    {0},
};

int nodes_load(struct controller *controller, struct error *error)
{
    const struct config *config = &controller->config;
    if (!(controller->nodes = calloc(config->node_count + 1, sizeof *controller->nodes)))
        return fail_memory(error);
    for (int i = 0; i < config->node_count; i++) {
        struct node *node = &controller->nodes[i];
        TEXT_PUT(node->name, "%s", config->nodes[i].name);
        TEXT_PUT(node->state, STATE_UNKNOWN);
        /* Our own absence is no evidence against a node: each gets a full LossTimeout. */
        node->heard_at = node->changed_at = clock_seconds();
        node->orders_version = arc4random();
    }
    AUTO_JSON json_object *rows = store_nodes(controller->store, error);
    JSON_FOREACH (row, rows) {
        struct node *node = node_find(controller, json_text(row, "name"));
        if (node)
            fields_from_json(fields, node, row);
    }
    return rows ? 0 : -1;
}

struct node *node_find(const struct controller *controller, const char *name)
{
    const struct node_config *found = config_find_node(&controller->config, name);
    return found ? &controller->nodes[found - controller->config.nodes] : NULL;
}

json_object *node_to_json(const struct node *node)
{
    return fields_to_json(fields, node);
}

void node_save(struct controller *controller, const struct node *node)
{
    struct error error;
    AUTO_JSON json_object *row = node_to_json(node);
    /* The next heartbeat says it all again, so a failed write loses nothing for good. */
    if (store_put_node(controller->store, row, &error) < 0)
        log_line("%s", error.text);
}

static void enter_state(struct node *node, const char *state, const char *detail)
{
    TEXT_PUT(node->state, "%s", state);
    TEXT_PUT(node->detail, "%s", detail);
    text_printable(node->detail);
    node->since = time(NULL);
    node->changed_at = clock_seconds();
    node->unresponsive_since = 0;
    log_line("%s is %s%s%s", node->name, state, *detail ? ": " : "", detail);
}

static bool take_hardware(struct node *node, const json_object *gpu)
{
    struct node before = *node;
    TEXT_PUT(node->gpu_model, "%s", json_text(gpu, "model"));
    node->gpu_count = json_integer(gpu, "count");
    node->gpu_memory_mib = json_integer(gpu, "memory_mib");
    node->gpu_placeholder = json_flag(gpu, "placeholder");
    return !text_equal(before.gpu_model, node->gpu_model) || before.gpu_count != node->gpu_count ||
           before.gpu_memory_mib != node->gpu_memory_mib ||
           before.gpu_placeholder != node->gpu_placeholder;
}

void node_hear(struct controller *controller, struct node *node, const json_object *heartbeat)
{
    const char *state = json_text(heartbeat, "state");
    const char *detail = json_text(heartbeat, "detail");
    const char *boot_id = json_text(heartbeat, "boot_id");
    /* A node whose card has failed sends none, and keeps the one that we remember. */
    const json_object *gpu = json_child(heartbeat, "gpu");
    bool changed = gpu && take_hardware(node, gpu);
    if (!node_is(node, state) || !text_equal(node->detail, detail) ||
        !text_equal(node->boot_id, boot_id)) {
        enter_state(node, state, detail);
        TEXT_PUT(node->boot_id, "%s", boot_id);
        changed = true;
    }
    if (changed)
        node_save(controller, node);
    bool stale = json_flag(heartbeat, "stale");
    if (changed || !node->heard || stale != (node->stale_since > 0))
        controller_kick(controller);
    node->heard = true;
    node->heard_at = clock_seconds();
    node->stale_since = !stale ? 0 : node->stale_since > 0 ? node->stale_since : node->heard_at;
}

void nodes_notice_silence(struct controller *controller)
{
    for (int i = 0; i < controller->config.node_count; i++) {
        struct node *node = &controller->nodes[i];
        if (node_is_absent(node) || node_is(node, STATE_UNKNOWN) ||
            clock_seconds() - node->heard_at < controller->config.loss_timeout)
            continue;
        enter_state(node, node_is(node, PRESENCE_LEAVING) ? PRESENCE_OFF : STATE_SILENT, "");
        node_save(controller, node);
    }
}

bool node_is(const struct node *node, const char *state)
{
    return text_equal(node->state, state);
}

bool node_is_absent(const struct node *node)
{
    return node_is(node, PRESENCE_OFF) || node_is(node, STATE_SILENT);
}
