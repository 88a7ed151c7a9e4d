#include "agent/owner/yield.h"

#include <assert.h>

#include "agent/host/steps.h"
#include "agent/owner/plain_job.h"
#include "agent/state/local_attempt.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

#define BUSY_SECONDS 0.1
#define IDLE_SECONDS 0.5

/* What the thread's last look has found. */
struct outcome {
    char reason[REASON_SIZE]; /* "" unless the node is taken back */
    bool has_processes;
    bool has_steps;
};

/* The agent's lock guards it. */
static struct {
    struct outcome outcome;
    json_object *interrupted; /* as heartbeats list them */
    json_object *settled;     /* as erosd has last answered */
    int64_t disk_filler;      /* a job that the thread has yet to hear of; or 0 */
} shared;

/* The thread's own. */
static struct plain_job *jobs;

void yield_stop_disk_filler(struct agent *agent, int64_t job_id)
{
    HOLD(&agent->lock);
    shared.disk_filler = job_id;
    pthread_cond_broadcast(&agent->changed);
}

bool yield_has_stopped(int64_t job_id)
{
    JSON_FOREACH (entry, shared.interrupted)
        if (json_integer(entry, "job_id") == job_id && json_flag(entry, "is_gone"))
            return true;
    return false;
}

bool yield_is_done(const struct agent *agent)
{
    assert(thread_holds(&agent->lock));
    if (agent->node->relay_only || !*agent_reason_to_clear(agent))
        return !shared.outcome.has_processes;
    return *shared.outcome.reason && !shared.outcome.has_processes;
}

bool yield_awaits_slurm(void)
{
    return shared.outcome.has_steps;
}

/* The reason waits for a look, lest erosd take a job that has yet to be stopped for an idle one. */
void yield_report(json_object *heartbeat, const struct agent *agent)
{
    assert(thread_holds(&agent->lock));
    if (*shared.outcome.reason && *agent_reason_to_clear(agent))
        json_set_text(heartbeat, "taken_back", shared.outcome.reason);
    if (json_count(shared.interrupted) > 0)
        json_set(heartbeat, "interrupted", json_copy(shared.interrupted));
}

void yield_follow(const json_object *reply)
{
    json_object *settled = json_child(reply, "settled");
    json_object_put(shared.settled);
    shared.settled = settled ? json_copy(settled) : NULL;
}

static void add_to_list(struct plain_job *job)
{
    if (!job)
        return;
    job->next = jobs;
    jobs = job;
}

static const struct plain_job *find_job(int64_t id)
{
    const struct plain_job *job = jobs;
    while (job && job->host.id != id)
        job = job->next;
    return job;
}

static bool has_attempt(struct agent *agent, int64_t job_id)
{
    HOLD(&agent->lock);
    for (const struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next)
        if (attempt->job_id == job_id && attempt->state.assignment.member_count > 0 &&
            !attempt->is_vacated)
            return true;
    return false;
}

/* It uses nothing while it waits for its attempt, and that is interrupted as it begins. */
static bool is_lone_launcher(const struct agent *agent, const struct host_job *host)
{
    char program[64];
    TEXT_PUT(program, "/proc/%d/exe", host->task.pid);
    return host->processes.count == 1 && file_is_same(program, agent->config.launcher);
}

/* True if any has a slurmstepd. */
static bool find_new_jobs(struct agent *agent)
{
    if (!steps_are_running())
        return false;
    bool has_steps = false;
    AUTO(host_jobs_release) struct host_jobs found;
    host_jobs_list(&found);
    for (const struct host_job *host = found.items; host < found.items + found.count; host++) {
        if (has_attempt(agent, host->id) || is_lone_launcher(agent, host))
            continue;
        has_steps = true;
        if (host->processes.count > 0 && !find_job(host->id))
            add_to_list(plain_job_create(host));
    }
    return has_steps;
}

static void find_disk_filler(struct agent *agent)
{
    int64_t id;
    {
        HOLD(&agent->lock);
        id = shared.disk_filler;
        shared.disk_filler = 0;
    }
    if (!id || find_job(id))
        return;
    AUTO(host_jobs_release) struct host_jobs found;
    host_jobs_list(&found);
    const struct host_job *host = host_jobs_find(&found, id);
    struct plain_job *job = host ? plain_job_create(host) : NULL;
    if (job)
        job->has_filled_disk = true;
    add_to_list(job);
}

static bool is_settled(struct agent *agent, const struct plain_job *job)
{
    HOLD(&agent->lock);
    JSON_FOREACH (entry, shared.settled)
        if (json_integer(entry, "job_id") == job->host.id &&
            json_integer(entry, "stopped_at") == job->stopped_at)
            return true;
    return false;
}

static void release_ended_jobs(const struct agent *agent)
{
    for (struct plain_job **link = &jobs, *job; (job = *link);) {
        if (!job->is_gone || (job->is_interrupted && !job->is_settled)) {
            link = &job->next;
            continue;
        }
        *link = job->next;
        plain_job_release(job, agent);
    }
}

static json_object *list_interrupted(void)
{
    json_object *entries = json_object_new_array();
    for (const struct plain_job *job = jobs; job; job = job->next) {
        if (!job->is_interrupted)
            continue;
        json_object *entry = json_append(entries, json_object_new_object());
        json_set_integer(entry, "job_id", job->host.id);
        json_set_integer(entry, "started_at", job->started_at);
        json_set_integer(entry, "stopped_at", job->stopped_at);
        json_set_flag(entry, "has_script", job->has_script);
        json_set_flag(entry, "has_filled_disk", job->has_filled_disk);
        json_set_flag(entry, "is_gone", job->is_gone);
    }
    return entries;
}

static void publish(struct agent *agent, const struct outcome *outcome)
{
    json_object *interrupted = list_interrupted();
    HOLD(&agent->lock);
    if (!json_object_equal(interrupted, shared.interrupted) ||
        !text_equal(outcome->reason, shared.outcome.reason) ||
        outcome->has_processes != shared.outcome.has_processes)
        pthread_cond_broadcast(&agent->changed);
    json_object_put(shared.interrupted);
    shared.interrupted = interrupted;
    shared.outcome = *outcome;
}

/* A job that has been signalled is stopped to the end, even if the node is lent again meanwhile. */
static void look(struct agent *agent, struct outcome *outcome)
{
    find_disk_filler(agent);
    outcome->has_steps = *outcome->reason && find_new_jobs(agent);
    for (struct plain_job *job = jobs; job; job = job->next) {
        job->is_settled |= is_settled(agent, job);
        plain_job_tend(job, agent, outcome->reason);
        outcome->has_processes |= job->host.processes.count > 0;
    }
    release_ended_jobs(agent);
    publish(agent, outcome);
}

/* Returns when it is time to look again, with the reason to. */
static struct outcome await_next_look(struct agent *agent)
{
    double deadline = clock_seconds() + IDLE_SECONDS;
    HOLD(&agent->lock);
    const struct outcome *last = &shared.outcome;
    bool is_leaving = *agent->conditions[CONDITION_LEAVING];
    if (last->has_processes || (is_leaving && last->has_steps))
        deadline = clock_seconds() + BUSY_SECONDS;
    bool had_answer = shared.settled;
    while (text_equal(agent_reason_to_clear(agent), last->reason) && !shared.disk_filler &&
           (had_answer || !shared.settled)) {
        if (!jobs && !*last->reason)
            pthread_cond_wait(&agent->changed, &agent->lock);
        else if (!thread_wait_until(&agent->changed, &agent->lock, deadline))
            break;
    }
    struct outcome next = {0};
    TEXT_PUT(next.reason, "%s", agent_reason_to_clear(agent));
    return next;
}

static void *run(void *agent)
{
    for (;;) {
        struct outcome outcome = await_next_look(agent);
        look(agent, &outcome);
    }
    return NULL;
}

bool yield_start(struct agent *agent)
{
    jobs = plain_jobs_recover(agent);
    return thread_start(run, agent);
}
