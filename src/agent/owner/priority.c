#include "agent/owner/priority.h"

#include <assert.h>
#include <string.h>

#include "agent/host/cpu_groups.h"
#include "agent/host/jobs.h"
#include "agent/host/steps.h"
#include "agent/owner/cpu_demand.h"
#include "agent/state/local_attempt.h"
#include "lib/base/background.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/process/priority.h"

#define JOBS_LOOK_SECONDS 1

/* Which jobs are being stopped. */
struct stopping {
    bool is_all;
    bool is_leaving;
    json_object *attempts; /* a set of job ids */
};

static void stopping_release(struct stopping *stopping)
{
    json_object_put(stopping->attempts);
}

/* The thread's own. */
struct tending {
    struct agent *agent;
    struct stopping stopping;
    json_object *raised; /* a set of the ids of the jobs that have their normal priority */
    double jobs_due_at;
    struct cpu_demand demand;
};

static pthread_mutex_t ranking = PTHREAD_MUTEX_INITIALIZER;
static struct cpu_groups groups = {.root = "/sys/fs/cgroup"};
static bool is_ranking;

static bool is_being_stopped(const struct local_attempt *attempt)
{
    const struct local_state *state = &attempt->state;
    if (state->phase == LOCAL_STOPPING)
        return state->end != END_FINISHED;
    return state->phase < LOCAL_STOPPING && attempt->stop_news.ended_by_slurm_at;
}

/* Call with the lock held. */
static struct stopping find_stopping(const struct agent *agent)
{
    assert(thread_holds(&agent->lock));
    struct stopping stopping = {.is_leaving = agent_condition(agent) <= CONDITION_LEAVING,
                                .attempts = json_object_new_object()};
    stopping.is_all = *agent_reason_to_clear(agent);
    for (const struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next) {
        char id[24];
        TEXT_PUT(id, "%lld", (long long)attempt->job_id);
        if (is_being_stopped(attempt))
            json_set_flag(stopping.attempts, id, true);
    }
    return stopping;
}

static bool has_members(const json_object *set)
{
    return set && json_object_object_length(set) > 0;
}

/* Each look raises a job anew, since a step that it starts to save with begins idle. */
static void raise_stopping_jobs(struct tending *tending)
{
    const struct stopping *stopping = &tending->stopping;
    json_object *raised = json_object_new_object();
    AUTO(host_jobs_release) struct host_jobs jobs = {0};
    if ((stopping->is_all || has_members(stopping->attempts) || has_members(tending->raised)) &&
        steps_are_running())
        host_jobs_list(&jobs);
    for (size_t i = 0; i < jobs.count; i++) {
        const struct host_job *job = &jobs.items[i];
        char id[24];
        TEXT_PUT(id, "%lld", (long long)job->id);
        bool is_stopping = stopping->is_all || json_flag(stopping->attempts, id);
        if (is_stopping)
            json_set_flag(raised, id, true);
        else if (!json_flag(tending->raised, id))
            continue;
        for (size_t k = 0; k < job->processes.count; k++)
            priority_set_process(job->processes.items[k].pid, !is_stopping);
    }
    json_object_put(tending->raised);
    tending->raised = raised;
    tending->jobs_due_at = clock_seconds() + JOBS_LOOK_SECONDS;
}

static void pace_own_work(const struct tending *tending)
{
    if (tending->stopping.is_leaving || has_members(tending->stopping.attempts))
        background_set(BACKGROUND_OFF);
    else if (cpu_demand_crowds_agent(&tending->demand))
        background_set(BACKGROUND_CROWDED);
    else
        background_set(BACKGROUND_ON);
}

static enum jobs_place choose_place(const struct tending *tending)
{
    if (has_members(tending->raised))
        return JOBS_EQUAL;
    return cpu_demand_crowds_jobs(&tending->demand) ? JOBS_OUT_OF_THE_WAY : JOBS_LAST;
}

static void rank_groups(enum jobs_place place)
{
    static struct error last;
    struct error error;
    HOLD(&ranking);
    if (is_ranking && cpu_groups_tend(&groups, place, &error) < 0)
        log_changed(&last, &error);
}

/* Returns at the next look, or as soon as other jobs are being stopped. */
static void await_change(struct tending *tending)
{
    struct agent *agent = tending->agent;
    struct stopping *known = &tending->stopping;
    double deadline = clock_seconds() + CPU_GROUPS_LOOK_SECONDS;
    HOLD(&agent->lock);
    do {
        struct stopping now = find_stopping(agent);
        bool has_changed =
            now.is_all != known->is_all || !json_object_equal(now.attempts, known->attempts);
        stopping_release(known);
        *known = now;
        if (has_changed) {
            tending->jobs_due_at = 0;
            return;
        }
    } while (thread_wait_until(&agent->changed, &agent->lock, deadline));
}

static void *run(void *agent)
{
    for (struct tending tending = {.agent = agent};;) {
        await_change(&tending);
        if (clock_seconds() >= tending.jobs_due_at)
            raise_stopping_jobs(&tending);
        cpu_demand_measure(&tending.demand);
        rank_groups(choose_place(&tending));
        pace_own_work(&tending);
    }
    return NULL;
}

int priority_start(struct agent *agent, struct error *error)
{
    char path[PATH_MAX];
    char procs[PATH_MAX];
    TEXT_PUT(path, "%s/" PRIORITY_FILE, agent->config.run_dir);
    bool was_on = access(path, F_OK) == 0;
    if (!agent->node->idle_priority && !was_on)
        return 0;
    if (cpu_groups_create(&groups, procs, error) < 0)
        log_line("%s", error->text);
    is_ranking = true;
    rank_groups(agent->node->idle_priority ? JOBS_LAST : JOBS_EQUAL);
    if (!agent->node->idle_priority) {
        unlink(path);
        return 0;
    }
    if (file_replace(path, procs, strlen(procs), 0644, error) < 0)
        return -1;
    return thread_start(run, agent) ? 0 : fail(error, "cannot start a thread");
}

/* Nobody would lift a quota, or notice that the slice's services starve. */
void priority_end(void)
{
    struct error ignored;
    HOLD(&ranking);
    if (is_ranking)
        cpu_groups_tend(&groups, *groups.slice ? JOBS_EQUAL : JOBS_LAST, &ignored);
    is_ranking = false;
}
