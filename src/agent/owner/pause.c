#include "agent/owner/pause.h"

#include "agent/owner/pause_state.h"
#include "agent/owner/yield.h"
#include "agent/state/local_attempt.h"
#include "lib/base/clock.h"

static bool hosts_processes(const struct agent *agent)
{
    return local_attempts_are_before(agent, LOCAL_STOPPED) || !yield_is_done(agent);
}

int handle_pause(void *context, struct request *request, struct error *error)
{
    struct agent *agent = context;
    if (pause_begin(agent, request, error) < 0)
        return -1;
    if (json_flag(request->json, "after_job")) {
        HOLD(&agent->lock);
        agent_describe(agent, request->reply);
        return 0;
    }
    double deadline = clock_seconds() + lending_notice(agent->config.stop_timeout);
    HOLD(&agent->lock);
    while (hosts_processes(agent) && agent->paused_until &&
           thread_wait_until(&agent->changed, &agent->lock, deadline))
        ;
    agent_describe(agent, request->reply);
    json_set_flag(request->reply, "vacated", !hosts_processes(agent));
    return 0;
}

int handle_resume(void *context, struct request *request, struct error *error)
{
    struct agent *agent = context;
    if (pause_end(agent, request, error) < 0)
        return -1;
    HOLD(&agent->lock);
    agent_describe(agent, request->reply);
    return 0;
}
