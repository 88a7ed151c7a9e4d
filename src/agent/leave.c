#include "agent/leave.h"

#include <sys/param.h>

#include "agent/gpu_watch.h"
#include "lib/base/clock.h"

#define UPLOAD_SECONDS 10 /* on top of StopTimeout */

void agent_leave(struct agent *agent, const char *reason, double patience)
{
    double deadline = clock_seconds() + MIN(patience, agent->config.stop_timeout + UPLOAD_SECONDS);
    agent_set_condition(agent, CONDITION_LEAVING, reason);
    {
        HOLD(&agent->lock);
        while (agent->attempts && thread_wait_until(&agent->changed, &agent->lock, deadline))
            ;
    }
    agent_set_condition(agent, CONDITION_OFF, reason);
    deadline = clock_seconds() + PROMPT_REPLY_SECONDS;
    HOLD(&agent->lock);
    while (agent->announced != CONDITION_OFF &&
           thread_wait_until(&agent->changed, &agent->lock, deadline))
        ;
}

void agent_return(struct agent *agent)
{
    gpu_watch_retest(agent);
    agent_set_condition(agent, CONDITION_LEAVING, NULL);
    agent_set_condition(agent, CONDITION_OFF, NULL);
}
