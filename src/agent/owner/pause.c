#include "agent/owner/pause.h"

#include "agent/owner/pause_state.h"
#include "agent/owner/yield.h"
#include "agent/state/local_attempt.h"
#include "lib/base/clock.h"

#define KILL_SECONDS 5 /* after StopTimeout, for SIGKILL to take effect */

static bool hosts_processes(const struct agent *agent)
{
    return local_attempts_are_before(agent, LOCAL_STOPPED) || !yield_is_done(agent);
}

/* Call with the lock held. */
static void describe(json_object *reply, const struct agent *agent)
{
    enum condition condition = agent_condition(agent);
    json_set_text(reply, "node", agent->node->name);
    json_set_text(reply, "state", condition_presence(condition));
    json_set_text(reply, "detail", condition == CONDITION_NONE ? "" : agent->conditions[condition]);
}

int handle_pause(void *context, struct request *request, struct error *error)
{
    struct agent *agent = context;
    if (pause_begin(agent, request, error) < 0)
        return -1;
    if (json_flag(request->json, "after_job")) {
        HOLD(&agent->lock);
        describe(request->reply, agent);
        return 0;
    }
    double deadline = clock_seconds() + agent->config.stop_timeout + KILL_SECONDS;
    HOLD(&agent->lock);
    while (hosts_processes(agent) && agent->paused_until &&
           thread_wait_until(&agent->changed, &agent->lock, deadline))
        ;
    describe(request->reply, agent);
    json_set_flag(request->reply, "vacated", !hosts_processes(agent));
    return 0;
}

int handle_resume(void *context, struct request *request, struct error *error)
{
    struct agent *agent = context;
    if (pause_end(agent, request, error) < 0)
        return -1;
    HOLD(&agent->lock);
    describe(request->reply, agent);
    return 0;
}
