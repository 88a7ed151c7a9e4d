#include "node/leave.h"

#include "base/clock.h"

void agent_leave(struct agent *agent, const char *reason, double patience)
{
    double deadline = clock_seconds() + patience;
    agent_set_condition(agent, CONDITION_LEAVING, reason);
    {
        HOLD(&agent->lock);
        while (agent->guests && thread_wait_until(&agent->changed, &agent->lock, deadline))
            ;
    }
    agent_set_condition(agent, CONDITION_OFF, reason);
    deadline = clock_seconds() + PROMPT_REPLY_SECONDS;
    HOLD(&agent->lock);
    while (agent->announced != CONDITION_OFF &&
           thread_wait_until(&agent->changed, &agent->lock, deadline))
        ;
}
