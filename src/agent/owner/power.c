#include "agent/owner/power.h"

#include <assert.h>

#include "agent/host/logins.h"
#include "agent/state/local_attempt.h"
#include "lib/base/log.h"
#include "lib/base/shell.h"
#include "lib/net/magic.h"

#define SLEEP_COMMAND_SECONDS 60

void power_report(const struct agent *agent, json_object *heartbeat)
{
    assert(!thread_holds(&agent->lock));
    json_set_flag(heartbeat, "logged_in", *agent->node->sleep_command && someone_is_logged_in());
}

static void relay(const struct agent *agent, const char *name)
{
    static struct error last;
    struct error error;
    const struct node_config *sleeper = config_find_node(&agent->config, name);
    if (!sleeper || !sleeper->mac.given)
        error_set(&error, 0, "this host's eros.conf gives it no Mac");
    else if (magic_packet_send(sleeper->mac.bytes, &sleeper->broadcast, &error) == 0)
        return;
    error_prefix(&error, "cannot wake %s", name);
    log_changed(&last, &error);
}

static void *run_sleep_command(void *argument)
{
    const struct node_config *node = ((const struct agent *)argument)->node;
    struct error error;
    log_line("going to sleep");
    if (shell_run(node->sleep_command, node->name, SLEEP_COMMAND_SECONDS, &error) < 0)
        log_line("SleepCommand: %s", error.text);
    return NULL;
}

/* The owner may have come since erosd decided, so the last word is the node's. */
static bool may_sleep(struct agent *agent)
{
    if (!*agent->node->sleep_command || someone_is_logged_in())
        return false;
    HOLD(&agent->lock);
    /* A node that was woken for its hours goes back to sleep after them. */
    return !local_attempts_are_before(agent, LOCAL_CLEARED) && !agent->paused_until &&
           !*agent->conditions[CONDITION_BUSY] && !*agent->conditions[CONDITION_IN_USE];
}

void power_follow(struct agent *agent, const json_object *reply)
{
    static int64_t obeyed;
    JSON_FOREACH (name, json_child(reply, "wake"))
        relay(agent, json_object_get_string(name));
    int64_t ordered_at = json_integer(reply, "sleep");
    if (ordered_at && ordered_at != obeyed && may_sleep(agent) &&
        thread_start(run_sleep_command, agent))
        obeyed = ordered_at;
}
