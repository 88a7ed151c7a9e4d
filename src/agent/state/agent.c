#include "agent/state/agent.h"

#include <assert.h>

#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/net/reach.h"

void agent_set_condition(struct agent *agent, enum condition condition, const char *reason)
{
    assert(!thread_holds(&agent->lock));
    HOLD(&agent->lock);
    if (text_equal(agent->conditions[condition], reason))
        return;
    TEXT_PUT(agent->conditions[condition], "%s", reason ? reason : "");
    log_line("%s: %s", condition_presence(condition), reason ? reason : "no longer");
    pthread_cond_broadcast(&agent->changed);
}

enum condition agent_condition(const struct agent *agent)
{
    assert(thread_holds(&agent->lock));
    enum condition condition = 0;
    while (condition < CONDITION_NONE && !*agent->conditions[condition])
        condition++;
    return condition;
}

static const char *owners_reason(const struct agent *agent)
{
    assert(thread_holds(&agent->lock));
    static const enum condition owners[] = {CONDITION_PAUSED, CONDITION_HOURS, CONDITION_BUSY,
                                            CONDITION_IN_USE};
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        if (*agent->conditions[owners[i]])
            return agent->conditions[owners[i]];
    return "";
}

bool agent_is_with_owner(const struct agent *agent)
{
    return *owners_reason(agent);
}

const char *agent_reason_to_clear(const struct agent *agent)
{
    enum condition condition = agent_condition(agent);
    if (condition <= CONDITION_LEAVING && !agent->stops_alone)
        return agent->conditions[condition];
    return owners_reason(agent);
}

void agent_begin_to_stop(struct agent *agent)
{
    HOLD(&agent->lock);
    agent->stops_alone = !*agent->conditions[CONDITION_LEAVING];
}

struct lending agent_lending(const struct agent *agent)
{
    assert(thread_holds(&agent->lock));
    return (struct lending){.hours = agent->terms.lend_hours,
                            .zone = agent->zone,
                            .paused_until = agent->paused_until,
                            .notice = lending_notice(agent->config.stop_timeout)};
}

const char *condition_presence(enum condition condition)
{
    static const char *const presences[] = {
        [CONDITION_OFF] = PRESENCE_OFF,         [CONDITION_LEAVING] = PRESENCE_LEAVING,
        [CONDITION_PAUSED] = PRESENCE_PAUSED,   [CONDITION_GPU_FAULT] = PRESENCE_GPU_FAULT,
        [CONDITION_BUSY] = PRESENCE_BUSY,       [CONDITION_DISK_FULL] = PRESENCE_DISK_FULL,
        [CONDITION_TESTING] = PRESENCE_TESTING, [CONDITION_WRONG_VERSION] = PRESENCE_WRONG_VERSION,
        [CONDITION_HOURS] = PRESENCE_HOURS,     [CONDITION_IN_USE] = PRESENCE_BUSY,
        [CONDITION_PAUSING] = PRESENCE_PAUSING, [CONDITION_DISK_SHORT] = PRESENCE_DISK_FULL,
        [CONDITION_NONE] = PRESENCE_ON,
    };
    return presences[condition];
}

void agent_describe(const struct agent *agent, json_object *reply)
{
    enum condition condition = agent_condition(agent);
    json_set_text(reply, "node", agent->node->name);
    json_set_text(reply, "state", condition_presence(condition));
    json_set_text(reply, "detail", condition == CONDITION_NONE ? "" : agent->conditions[condition]);
}

const char *agent_real_scratch(char scratch[PATH_MAX], const struct agent *agent)
{
    if (!realpath(agent->config.scratch_dir, scratch))
        text_put(scratch, PATH_MAX, "%s", agent->config.scratch_dir);
    return scratch;
}

struct client agent_client(const struct agent *agent)
{
    assert(!thread_holds(&agent->lock));
    return client_for_controller(&agent->config);
}

struct client agent_peer_client(const struct agent *agent, const char *address)
{
    assert(!thread_holds(&agent->lock));
    return client_for_host(address, agent->config.peer_port);
}
