#include "erosd/state/node.h"

#include <math.h>
#include <string.h>

#include "erosd/state/contact.h"
#include "erosd/state/links.h"
#include "lib/base/clock.h"
#include "lib/base/fields.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define BOOT_SECONDS 300
#define TUNNEL_SECONDS 45 /* WireGuard's peers have taken 33 s to find a hub that had rebooted */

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
    FIELD(struct node, admin_reason),
    FIELD(struct node, has_own_hours),
    FIELD(struct node, wake.phase),
    FIELD(struct node, wake.method),
    FIELD(struct node, wake.since),
    FIELD(struct node, wake.failures),
    FIELD(struct node, wake.retry_at),
    FIELD(struct node, wake.failure),
    FIELD(struct node, wake.ours),
    FIELD(struct node, wake.put_to_sleep),
    {0},
};

static time_t boot_time(void)
{
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return time(NULL) - uptime.tv_sec;
}

/* If LendHours has been changed since a node was last heard, it will have those when it is back. */
static void load_lending(struct node *node, const json_object *row, int stop_timeout)
{
    const struct lend_hours *configured = &node->config->terms.lend_hours;
    lending_from_json(&node->lending, row);
    if (!node->has_own_hours && !text_equal(json_text(row, "configured_hours"), configured->text)) {
        node->lending.hours = *configured;
        node->lending.notice = lending_notice(stop_timeout);
    }
}

int nodes_load(struct controller *controller, struct error *error)
{
    const struct config *config = &controller->config;
    if (!(controller->nodes = calloc(config->node_count + 1, sizeof *controller->nodes)))
        return fail_memory(error);
    for (int i = 0; i < config->node_count; i++) {
        struct node *node = &controller->nodes[i];
        node->config = &config->nodes[i];
        node->contact = calloc(1, sizeof *node->contact);
        node->links = calloc(1, sizeof *node->links);
        if (!node->contact || !node->links)
            return fail_memory(error);
        pthread_cond_init(&node->contact->news, NULL);
        TEXT_PUT(node->name, "%s", config->nodes[i].name);
        TEXT_PUT(node->state, STATE_UNKNOWN);
        /* Our own absence is no evidence against a node: each gets a full LossTimeout. */
        node->heard_at = node->changed_at = node->needed_at = clock_seconds();
        node->orders_version = arc4random();
    }
    bool has_just_booted = time(NULL) - boot_time() < BOOT_SECONDS;
    AUTO_JSON json_object *rows = store_nodes(controller->store, error);
    JSON_FOREACH (row, rows) {
        struct node *node = node_find(controller, json_text(row, "name"));
        if (!node)
            continue;
        fields_from_json(fields, node, row);
        load_lending(node, row, config->stop_timeout);
        links_load(controller, node, row);
        if (has_just_booted && node->since < boot_time() - 1 && !node_is_absent(node))
            node->awaited_until = clock_seconds() + TUNNEL_SECONDS;
    }
    return rows ? 0 : -1;
}

struct node *node_find(const struct controller *controller, const char *name)
{
    const struct node_config *found = config_find_node(&controller->config, name);
    return found ? &controller->nodes[found - controller->config.nodes] : NULL;
}

const node_info_t *node_in_slurm(const struct controller *controller, const struct node *node)
{
    const node_info_msg_t *listed = controller->cluster.nodes;
    unsigned index = node->contact->slurm_index;
    if (node->config->relay_only || !listed)
        return NULL;
    if (index < listed->record_count && text_equal(listed->node_array[index].name, node->name))
        return &listed->node_array[index];
    const node_info_t *info = cluster_find_node(&controller->cluster, node->name);
    if (info)
        node->contact->slurm_index = (unsigned)(info - listed->node_array);
    return info;
}

void node_save(struct controller *controller, const struct node *node)
{
    assert(thread_holds(&controller->lock));
    struct error error;
    AUTO_JSON json_object *row = fields_to_json(fields, node);
    lending_to_json(row, &node->lending);
    json_set_text(row, "configured_hours", node->config->terms.lend_hours.text);
    links_store(node, row);
    /* The next heartbeat says it all again, so a failed write loses nothing for good. */
    if (store_put_node(controller->store, row, &error) < 0)
        log_line("%s", error.text);
}

/* Whoever switches the node on after a break is its owner, unless a wake is under way. */
static void end_power_period(struct node *node)
{
    node->wake.put_to_sleep = node_is_absent(node) && node->sleep_ordered;
    node->wake.ours = !node_is_absent(node) && node->wake.phase == WAKE_TRYING;
    *node->wake.failure = '\0';
    node->sleepy_since = 0;
    node->launch_faults.rests_until = 0;
    node->sleep_ordered = node->has_worked = false;
    node->needed_at = clock_seconds();
}

void node_follow_cut(struct node *node)
{
    bool was_cut_off = node->cut.began && !node->cut.ended;
    bool is_cut_off = node_is(node, STATE_SILENT) || node->is_cut_off_from_slurm;
    if (is_cut_off && !was_cut_off)
        node->cut = (struct cut){.began = time(NULL)};
    else if (was_cut_off && !is_cut_off)
        node->cut.ended = time(NULL);
}

static void enter_state(const struct controller *controller, struct node *node, const char *state,
                        const char *detail, bool rebooted)
{
    bool was_absent = node_is_absent(node);
    if (node_is(node, PRESENCE_ON))
        steadiness_note_stay(&node->steadiness, controller->config.promote_after,
                             clock_seconds() - node->changed_at);
    TEXT_PUT(node->state, "%s", state);
    if (rebooted || was_absent != node_is_absent(node))
        end_power_period(node);
    TEXT_PUT(node->detail, "%s", detail);
    node->since = time(NULL);
    node->changed_at = clock_seconds();
    node->unresponsive_since = 0;
    node_follow_cut(node);
    log_line("%s is %s%s%s", node->name, state, *detail ? ": " : "", detail);
    nodes_tell_of_each_other(controller);
}

static bool take_number(int64_t *known, int64_t told)
{
    bool changed = *known != told;
    *known = told;
    return changed;
}

static bool take_hardware(struct node *node, const json_object *gpu)
{
    bool changed =
        strncmp(node->gpu_model, json_text(gpu, "model"), sizeof node->gpu_model - 1) != 0 ||
        node->gpu_placeholder != json_flag(gpu, "placeholder");
    if (changed)
        TEXT_PUT(node->gpu_model, "%s", json_text(gpu, "model"));
    node->gpu_placeholder = json_flag(gpu, "placeholder");
    changed |= take_number(&node->gpu_count, json_integer(gpu, "count"));
    return take_number(&node->gpu_memory_mib, json_integer(gpu, "memory_mib")) || changed;
}

static bool take_card_room(struct node *node, const json_object *gpu)
{
    int before = node->gpu_taken_mib;
    node->gpu_taken_mib = (int)MIN(MAX(json_integer(gpu, "taken_mib"), 0), INT_MAX);
    return node->gpu_taken_mib != before;
}

static bool take_owner_state(struct node *node, const json_object *heartbeat)
{
    node->logged_in = json_flag(heartbeat, "logged_in");
    struct lending lending;
    lending_from_json(&lending, heartbeat);
    bool has_own_hours = json_flag(heartbeat, "has_own_hours");
    bool changed = !lending_equal(&lending, &node->lending) || has_own_hours != node->has_own_hours;
    node->lending = lending;
    node->has_own_hours = has_own_hours;
    return changed;
}

/* To its agent, a node whose driver is gone looks like one that never had a card. */
static bool lacks_cards(const struct controller *controller, const struct node *node,
                        const json_object *gpu)
{
    const node_info_t *info = node_in_slurm(controller, node);
    return info && json_integer(gpu, "count") < count_gpus(info->gres);
}

void node_hear(struct controller *controller, struct node *node, const json_object *heartbeat)
{
    assert(thread_holds(&controller->lock));
    /* As they are stored, or a text that had to be cut would be news every time. */
    char state[sizeof node->state];
    char detail[sizeof node->detail];
    char boot_id[sizeof node->boot_id];
    TEXT_PUT(state, "%s", json_text(heartbeat, "state"));
    TEXT_PUT(detail, "%s", json_text(heartbeat, "detail"));
    TEXT_PUT(boot_id, "%s", json_text(heartbeat, "boot_id"));
    int64_t protocol = json_integer(heartbeat, "protocol");
    if (protocol != PROTOCOL_VERSION && !text_equal(state, PRESENCE_OFF)) {
        TEXT_PUT(state, PRESENCE_WRONG_VERSION);
        TEXT_PUT(detail, "upgrade %s", protocol < PROTOCOL_VERSION ? "its eros-agent" : "erosd");
    }
    text_printable(state);
    text_printable(detail);
    /* A node whose card has failed sends none, and keeps the one that we remember. */
    const json_object *gpu = json_child(heartbeat, "gpu");
    if (gpu && lacks_cards(controller, node, gpu)) {
        gpu = NULL;
        if (text_equal(state, PRESENCE_ON)) {
            TEXT_PUT(state, PRESENCE_GPU_FAULT);
            TEXT_PUT(detail, "NVML finds fewer GPUs than slurm.conf gives it");
        }
    }
    bool changed = gpu && take_hardware(node, gpu);
    changed |= take_owner_state(node, heartbeat);
    bool rebooted = !text_equal(node->boot_id, boot_id);
    if (!node_is(node, state) || !text_equal(node->detail, detail) || rebooted) {
        enter_state(controller, node, state, detail, rebooted);
        TEXT_PUT(node->boot_id, "%s", boot_id);
        changed = true;
    }
    if (changed)
        node_save(controller, node);
    bool has_other_room = gpu && take_card_room(node, gpu);
    if (changed || has_other_room || !node->heard)
        controller_kick(controller);
    if (!node->heard || !node_is_in_touch(controller, node))
        node->in_touch_since = clock_seconds();
    node->heard = true;
    node->heard_at = clock_seconds();
    if (rebooted || node->has_steps)
        node->steps_ended_at = rebooted ? 0 : node->heard_at;
    node->has_steps = json_flag(heartbeat, "has_steps");
}

void node_tell(struct node *node)
{
    node->orders_version++;
    pthread_cond_broadcast(&node->contact->news);
}

void nodes_tell_of_each_other(const struct controller *controller)
{
    assert(thread_holds(&controller->lock));
    for (int i = 0; i < controller->config.node_count; i++)
        if (controller->nodes[i].has_attempts)
            node_tell(&controller->nodes[i]);
}

void nodes_notice_silence(struct controller *controller)
{
    assert(thread_holds(&controller->lock));
    for (int i = 0; i < controller->config.node_count; i++) {
        struct node *node = &controller->nodes[i];
        if (node_is_absent(node) || node_is(node, STATE_UNKNOWN) ||
            clock_seconds() - node->heard_at < controller->config.loss_timeout)
            continue;
        bool expected = node_is(node, PRESENCE_LEAVING) || node->sleep_ordered;
        enter_state(controller, node, expected ? PRESENCE_OFF : STATE_SILENT, "", false);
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

bool node_is_with_owner(const struct node *node)
{
    return node_is(node, PRESENCE_PAUSED) || node_is(node, PRESENCE_PAUSING) ||
           node_is(node, PRESENCE_BUSY);
}

bool node_awaits_terms(const struct node *node)
{
    return node->lending.paused_until != FOR_EVER &&
           (node_is(node, PRESENCE_PAUSED) || node_is(node, PRESENCE_PAUSING) ||
            node_is(node, PRESENCE_HOURS));
}

int64_t node_local_time(const struct node *node)
{
    int64_t now = time(NULL);
    return now + zone_offset_at(&node->lending.zone, now);
}

bool node_is_in_touch(const struct controller *controller, const struct node *node)
{
    return clock_seconds() - node->heard_at < heartbeat_gap(controller->config.loss_timeout);
}

bool node_is_awaited(const struct node *node)
{
    return !node->heard && clock_seconds() < node->awaited_until;
}

bool node_is_limited(const struct node *node)
{
    int64_t local_time = node_local_time(node);
    return isfinite(MIN(rates_at(&node->config->rate_limit, DOWN, local_time),
                        rates_at(&node->config->rate_limit, UP, local_time)));
}

static bool is_on_but_cut_off(const struct node *node)
{
    return node->is_cut_off_from_slurm && node_is(node, PRESENCE_ON);
}

static bool is_on_but_resting(const struct node *node)
{
    return clock_seconds() < node->launch_faults.rests_until && node_is(node, PRESENCE_ON);
}

const char *node_label(const struct node *node)
{
    if (node_is_absent(node) && node->wake.phase != WAKE_IDLE)
        return STATE_WAKING;
    if (node_is_absent(node))
        return node->wake.put_to_sleep ? "asleep" : node->state;
    if (is_on_but_cut_off(node))
        return STATE_SLURMD_SILENT;
    if (is_on_but_resting(node) && !node->sleepy_since)
        return STATE_LAUNCH_FAULT;
    return node->sleepy_since ? "going_to_sleep" : node->state;
}

const char *node_detail(const struct node *node)
{
    const struct wake *wake = &node->wake;
    if (is_on_but_cut_off(node))
        return "the path to its NodeAddr is down";
    if (is_on_but_resting(node))
        return node->launch_faults.cause;
    if (!node_is_absent(node))
        return node->detail;
    if (wake->phase == WAKE_TRYING && wake->method < node->config->wake.count)
        return wake_method_name(node->config->wake.items[wake->method]);
    if (wake->phase != WAKE_IDLE)
        return "";
    return *wake->failure || wake->put_to_sleep ? wake->failure : node->detail;
}
