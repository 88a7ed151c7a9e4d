#include "erosd/power/wake.h"

#include <sys/param.h>

#include "erosd/state/counters.h"
#include "erosd/state/power_save.h"
#include "erosd/state/withheld.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/shell.h"
#include "lib/base/text.h"
#include "lib/net/magic.h"

#define HOOK_SECONDS 10 /* after this the wake goes ahead without ResumeProgram */
#define PACKET_SECONDS 1.0
#define DOUBLINGS_MAX 6
#define FAILED "the wake failed: "
#define CALLED_OFF "it was called off, since "

static bool is_relay_for(const struct node *relay, const struct node *node)
{
    return text_list_has(node->config->relays, relay->name) && relay->heard &&
           !node_is_absent(relay);
}

static bool is_at_hand(const struct controller *controller, const struct node *node,
                       enum wake_method method)
{
    for (int i = 0; method == WAKE_RELAY && i < controller->config.node_count; i++)
        if (is_relay_for(&controller->nodes[i], node))
            return true;
    return method != WAKE_RELAY;
}

/* The first method from this index on that can be tried now, or the number of methods. */
static int next_method(const struct controller *controller, const struct node *node, int64_t from)
{
    const struct wake_methods *methods = &node->config->wake;
    int index = (int)MIN(from, methods->count);
    while (index < methods->count && !is_at_hand(controller, node, methods->items[index]))
        index++;
    return index;
}

static bool is_trying(const struct node *node, enum wake_method method)
{
    return node->wake.phase == WAKE_TRYING && node_is_absent(node) &&
           node->wake.method < node->config->wake.count &&
           node->config->wake.items[node->wake.method] == method;
}

/* What forbids a wake, or ends one that is under way. */
static const char *veto(const struct controller *controller, const struct node *node)
{
    const node_info_t *info = node_in_slurm(controller, node);
    if (node->config->wake.count == 0)
        return "its section of eros.conf has no 'Wake = ...'";
    if (!info)
        return "slurm.conf does not have it";
    if (node_is_withheld(node, info))
        return "an admin has taken it out of service";
    if (info->node_state & NODE_STATE_MAINT)
        return "it is reserved for maintenance";
    if (node->lending.paused_until > time(NULL))
        return "its owner has paused it";
    if (!lending_is_open(&node->lending, time(NULL)))
        return "it is outside its LendHours";
    if (hours_include(&node->config->quiet_hours, node_local_time(node)))
        return VETO_QUIET_HOURS;
    return NULL;
}

int wake_check(const struct controller *controller, const struct node *node, bool by_admin,
               struct error *error)
{
    assert(thread_holds(&controller->lock));
    const char *forbidden = veto(controller, node);
    long long grace = node->since + controller->config.wake_grace - time(NULL);
    long long retry = node->wake.retry_at - time(NULL);
    if (forbidden)
        return fail(error, "%s", forbidden);
    if (!node_is_absent(node))
        return fail(error,
                    node_is(node, STATE_UNKNOWN) ? "its agent has never been heard" : "it is on");
    if (!lending_is_open(&node->lending, time(NULL) + controller->config.wake_timeout))
        return fail(error, "its LendHours are about to end");
    if (next_method(controller, node, 0) == node->config->wake.count)
        return fail(error, "none of its relays (%s) is on", node->config->relays);
    if (!by_admin && grace > 0 && !node->wake.put_to_sleep)
        return fail(error, "it has only just been switched off; try in %lld s", grace);
    if (!by_admin && retry > 0)
        return fail(error, "its last wake came to nothing; try in %lld s", retry);
    return 0;
}

static void enter_phase(struct controller *controller, struct node *node, enum wake_phase phase)
{
    node->wake.phase = phase;
    node->wake.since = time(NULL);
    node_save(controller, node);
    controller_kick(controller);
}

void wake_back_off(const struct controller *controller, struct node *node)
{
    int64_t doublings = MIN(node->wake.failures, DOUBLINGS_MAX);
    node->wake.retry_at = time(NULL) + ((int64_t)controller->config.wake_retry << doublings);
    node->wake.failures++;
}

void wake_fail(struct controller *controller, struct node *node, const char *cause)
{
    assert(thread_holds(&controller->lock));
    TEXT_PUT(node->wake.failure, FAILED "%s", cause);
    log_line("%s: %s", node->name, node->wake.failure);
    counters_add(controller, COUNTER_WAKE_FAILURES, node->name, 1);
    wake_back_off(controller, node);
    enter_phase(controller, node, WAKE_IDLE);
}

struct command_run {
    struct controller *controller;
    struct node *node;
    int64_t since;
};

static void try_from(struct controller *controller, struct node *node, int64_t first,
                     const char *last_failure);

static void *run_wake_command(void *argument)
{
    AUTO_FREE struct command_run *run = argument;
    struct controller *controller = run->controller;
    struct node *node = run->node;
    struct error error;
    if (shell_run(node->config->wake_command, node->config->name, controller->config.wake_timeout,
                  &error) == 0)
        return NULL;
    error_prefix(&error, "WakeCommand");
    HOLD(&controller->lock);
    if (is_trying(node, WAKE_COMMAND) && node->wake.since == run->since)
        try_from(controller, node, node->wake.method + 1, error.text);
    return NULL;
}

static void try_from(struct controller *controller, struct node *node, int64_t first,
                     const char *last_failure)
{
    node->wake.method = next_method(controller, node, first);
    if (node->wake.method == node->config->wake.count) {
        wake_fail(controller, node, last_failure);
        return;
    }
    if (first > 0)
        log_line("%s: %s", node->name, last_failure);
    enter_phase(controller, node, WAKE_TRYING);
    log_line("waking %s: %s", node->name, node_detail(node));
    struct command_run *run = is_trying(node, WAKE_COMMAND) ? malloc(sizeof *run) : NULL;
    if (run)
        *run = (struct command_run){controller, node, node->wake.since};
    if (run && !thread_start(run_wake_command, run))
        free(run);
}

void wake_begin(struct controller *controller, struct node *node)
{
    assert(thread_holds(&controller->lock));
    *node->wake.failure = '\0';
    counters_add(controller, COUNTER_WAKES, node->name, 1);
    enter_phase(controller, node, WAKE_ASKED);
}

void wake_proceed(struct controller *controller, struct node *node)
{
    assert(thread_holds(&controller->lock));
    if (node->wake.phase == WAKE_ASKED && node_is_absent(node))
        try_from(controller, node, 0, "none of its relays is on");
}

void wake_ask_relay(json_object *names, const struct controller *controller,
                    const struct node *relay)
{
    assert(thread_holds(&controller->lock));
    for (int i = 0; i < controller->config.node_count; i++) {
        const struct node *node = &controller->nodes[i];
        if (is_trying(node, WAKE_RELAY) && is_relay_for(relay, node))
            json_append(names, json_object_new_string(node->name));
    }
}

static bool is_overdue(const struct node *node, int seconds)
{
    return time(NULL) - node->wake.since > seconds;
}

static void pursue_method(struct controller *controller, struct node *node)
{
    struct error error;
    int status = 0;
    if (is_overdue(node, controller->config.wake_timeout)) {
        status = fail(&error, "no answer %d s after trying '%s'", controller->config.wake_timeout,
                      node_detail(node));
    } else if (is_trying(node, WAKE_DIRECT) &&
               clock_seconds() - node->packet_sent_at >= PACKET_SECONDS) {
        node->packet_sent_at = clock_seconds();
        status = magic_packet_send(node->config->mac.bytes, &node->config->broadcast, &error);
    }
    if (status < 0)
        try_from(controller, node, node->wake.method + 1, error.text);
}

/* The agent says "on" only once the GPU has passed its test. */
static void await_service(struct controller *controller, struct node *node)
{
    const node_info_t *info = node_in_slurm(controller, node);
    bool registered =
        info && !is_down(info) && !is_drained(info) && !(info->node_state & NODE_STATE_NO_RESPOND);
    if (node_is(node, PRESENCE_ON) && registered) {
        log_line("%s is awake", node->name);
        counters_add(controller, COUNTER_WAKE_SUCCESSES, node->name, 1);
        enter_phase(controller, node, WAKE_IDLE);
    } else if (!node_is(node, PRESENCE_ON) && !node_is(node, PRESENCE_TESTING)) {
        wake_fail(controller, node, *node->detail ? node->detail : "it fell silent again");
    } else if (is_overdue(node, controller->config.wake_timeout)) {
        wake_fail(controller, node,
                  node_is(node, PRESENCE_ON) ? "slurmd has not registered" : "the GPU is untested");
    }
}

static void call_off(struct controller *controller, struct node *node, const char *reason)
{
    char cause[REASON_SIZE];
    TEXT_PUT(cause, CALLED_OFF "%s", reason);
    wake_fail(controller, node, cause);
}

bool wake_was_called_off(const struct node *node)
{
    return text_after(node->wake.failure, FAILED CALLED_OFF);
}

static void advance(struct controller *controller, struct node *node)
{
    const char *forbidden = veto(controller, node);
    if (forbidden)
        call_off(controller, node, forbidden);
    else if (node->wake.phase == WAKE_BOOTING)
        await_service(controller, node);
    else if (!node_is_absent(node))
        enter_phase(controller, node, WAKE_BOOTING);
    else if (node->wake.phase == WAKE_TRYING)
        pursue_method(controller, node);
    else if (!power_save_is_ours(&controller->cluster) || is_overdue(node, HOOK_SECONDS))
        wake_proceed(controller, node);
}

int advance_wakes(struct controller *controller, struct error *error)
{
    (void)error;
    HOLD(&controller->lock);
    for (int i = 0; i < controller->config.node_count; i++)
        if (controller->nodes[i].wake.phase != WAKE_IDLE)
            advance(controller, &controller->nodes[i]);
    return 0;
}
