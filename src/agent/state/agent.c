#include "agent/state/agent.h"

#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/net/reach.h"

void agent_set_condition(struct agent *agent, enum condition condition, const char *reason)
{
    HOLD(&agent->lock);
    if (text_equal(agent->conditions[condition], reason))
        return;
    TEXT_PUT(agent->conditions[condition], "%s", reason ? reason : "");
    log_line("%s: %s", condition_presence(condition), reason ? reason : "no longer");
    pthread_cond_broadcast(&agent->changed);
}

enum condition agent_condition(const struct agent *agent)
{
    enum condition condition = 0;
    while (condition < CONDITION_NONE && !*agent->conditions[condition])
        condition++;
    return condition;
}

bool agent_is_with_owner(const struct agent *agent)
{
    return *agent->conditions[CONDITION_PAUSED] || *agent->conditions[CONDITION_HOURS] ||
           *agent->conditions[CONDITION_BUSY] || *agent->conditions[CONDITION_IN_USE];
}

struct lending agent_lending(const struct agent *agent)
{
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

struct client agent_client(const struct agent *agent)
{
    return client_for_controller(&agent->config);
}

struct client agent_peer_client(const struct agent *agent, const char *address)
{
    return client_for_host(address, agent->config.peer_port);
}
