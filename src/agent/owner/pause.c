#include "agent/owner/pause.h"

#include "agent/owner/pause_state.h"
#include "agent/state/local_attempt.h"
#include "lib/base/clock.h"
#include "lib/process/processes.h"

#define KILL_SECONDS 5 /* after StopTimeout, for SIGKILL to take effect */

static bool hosts_processes(const struct agent *agent)
{
    return local_attempts_are_before(agent, LOCAL_STOPPED);
}

/* A job that runs here without being an attempt, or 0. Call with the lock held. */
static int64_t find_plain_job(const struct agent *agent, const struct processes *roots)
{
    for (size_t i = 0; i < roots->count; i++) {
        int64_t job_id = process_step_job(&roots->items[i]);
        const struct local_attempt *attempt = agent->attempts;
        while (attempt && (attempt->job_id != job_id || attempt->is_vacated))
            attempt = attempt->next;
        if (job_id && !attempt)
            return job_id;
    }
    return 0;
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
    AUTO(processes_release) struct processes roots;
    processes_list(&roots, 0, NULL);
    HOLD(&agent->lock);
    json_set_integer(request->reply, "plain_job", find_plain_job(agent, &roots));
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
