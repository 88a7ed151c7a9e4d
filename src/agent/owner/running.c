#include "agent/owner/running.h"

#include <assert.h>

#include "agent/host/steps.h"
#include "agent/owner/yield.h"
#include "agent/state/local_attempt.h"

/* A finished script's results are still to be delivered, unless the owner has the machine. */
static bool has_stopped_attempt(const struct agent *agent, int64_t job_id)
{
    const struct local_attempt *latest = agent->attempts;
    while (latest && latest->job_id != job_id)
        latest = latest->next;
    if (!latest || latest->state.phase < LOCAL_STOPPED || latest->is_vacated)
        return false;
    return latest->state.end != END_FINISHED || agent_is_with_owner(agent);
}

/* One that only fills the cache belongs to a job that is still waiting. */
static bool has_running_attempt(const struct agent *agent)
{
    for (const struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next)
        if (attempt->state.phase < LOCAL_STOPPED && attempt->state.order.action != ACTION_FETCH)
            return true;
    return false;
}

bool running_jobs_list(struct host_jobs *jobs, struct agent *agent)
{
    assert(!thread_holds(&agent->lock));
    *jobs = (struct host_jobs){0};
    if (steps_are_running())
        host_jobs_list(jobs);
    HOLD(&agent->lock);
    size_t kept = 0;
    for (size_t i = 0; i < jobs->count; i++) {
        struct host_job *job = &jobs->items[i];
        if (yield_has_stopped(job->id) || has_stopped_attempt(agent, job->id))
            host_job_release(job);
        else
            jobs->items[kept++] = *job;
    }
    jobs->count = kept;
    return kept > 0 || has_running_attempt(agent);
}
