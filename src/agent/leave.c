#include "agent/leave.h"

#include <assert.h>
#include <fcntl.h>
#include <sys/param.h>

#include "agent/gpu_watch.h"
#include "agent/owner/terms.h"
#include "agent/owner/yield.h"
#include "agent/state/local_attempt.h"
#include "agent/work/user_cache.h"
#include "lib/base/clock.h"

#define KILL_SECONDS 2 /* after StopTimeout, for SIGKILL to take effect */
#define COPY_SECONDS 10
#define NEWS_SECONDS 3 /* for erosd to hear of the stop, and for Slurm to take the job off */
#define LOOK_SECONDS 0.05
#define SAMPLE_SECONDS 1.0
#define SLOW_SAMPLES_MAX 2

/* The agent's lock guards it. */
static struct {
    double began_at;   /* 0 unless the node is going */
    double stopped_at; /* 0 while its jobs are saving */
    double copied_at;  /* the last time that a copy was worth waiting for */
} leaving;

/* A node whose own processes have ended must still add its part when the batch host commits. */
static bool jobs_are_saving(const struct agent *agent)
{
    for (const struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next) {
        const struct local_state *state = &attempt->state;
        bool may_be_asked = state->phase == LOCAL_STOPPED && state->assignment.rank > 0 &&
                            state->order.action <= ACTION_STOP && !state->order.has_lost_member;
        if (state->phase < LOCAL_STOPPED || may_be_asked)
            return true;
    }
    return !yield_is_done(agent);
}

/* Judges by the bytes that the worker has moved in each of the last seconds. */
static bool can_finish(struct worker_slot *slot, double deadline)
{
    double now = clock_seconds();
    int64_t done = slot->progress.done;
    if (slot->sampled_at > 0 && now - slot->sampled_at >= SAMPLE_SECONDS) {
        double rate = (double)(done - slot->sampled_done) / (now - slot->sampled_at);
        double rest = (double)(slot->progress.total - done);
        bool is_slow =
            rest > 0 ? rate >= 0 && rest > rate * (deadline - now) : slot->progress.total == 0;
        slot->slow_samples = is_slow ? slot->slow_samples + 1 : 0;
        slot->sampled_at = 0;
    }
    if (slot->sampled_at == 0) {
        slot->sampled_at = now;
        slot->sampled_done = done;
    }
    return slot->is_busy && slot->slow_samples < SLOW_SAMPLES_MAX;
}

/* Whether the attempt's latest work is on this disk alone. */
static bool has_sole_copy(const struct local_state *state)
{
    bool has_seen_checkpoint = false;
    for (const struct copy *copy = state->copies; copy < state->copies + state->copy_count;
         copy++) {
        bool is_checkpoint = copy->part.kind == PART_CHECKPOINT;
        if (!copy->is_own || (is_checkpoint && has_seen_checkpoint))
            continue;
        has_seen_checkpoint |= is_checkpoint;
        if (!copy->is_at_peer && copy->wish != WISH_HOME && *copy->part.manifest)
            return true;
    }
    return false;
}

static bool is_worth_waiting_for(struct local_attempt *attempt, double deadline)
{
    struct worker_slot *workers = attempt->workers;
    if (workers[WORKER_FILES].is_busy && workers[WORKER_FILES].task.kind != TASK_CLEAR)
        return true;
    bool home = can_finish(&workers[WORKER_HOME], deadline);
    bool peer = can_finish(&workers[WORKER_PEER], deadline);
    return can_finish(&workers[WORKER_LOG], deadline) ||
           (has_sole_copy(&attempt->state) && (home || peer));
}

/* erosd's answer may ask for a copy, and a job that has left Slurm's hands restarts sooner. */
static bool awaits_erosd(const struct agent *agent)
{
    for (const struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next) {
        bool is_stranded =
            attempt->state.order.action == ACTION_COLLECT && attempt->workers[WORKER_HOME].is_busy;
        if (!attempt->is_vacated && !is_stranded && attempt->state.assignment.member_count > 0)
            return true;
    }
    return agent->news_told < agent->news || yield_awaits_slurm();
}

static bool may_go(struct agent *agent)
{
    assert(thread_holds(&agent->lock));
    double now = clock_seconds();
    if (leaving.stopped_at == 0) {
        if (jobs_are_saving(agent) &&
            now < leaving.began_at + agent->config.stop_timeout + KILL_SECONDS)
            return false;
        leaving.stopped_at = leaving.copied_at = now;
    }
    double deadline = leaving.stopped_at + COPY_SECONDS;
    for (struct local_attempt *attempt = agent->attempts; attempt; attempt = attempt->next)
        if (is_worth_waiting_for(attempt, deadline))
            leaving.copied_at = now;
    if (now >= deadline)
        return true;
    return leaving.copied_at < now &&
           (now >= leaving.copied_at + NEWS_SECONDS || !awaits_erosd(agent));
}

void agent_wind_down(struct agent *agent, const char *reason, double patience)
{
    double deadline = clock_seconds() + patience;
    agent_set_condition(agent, CONDITION_LEAVING, reason);
    HOLD(&agent->lock);
    if (leaving.began_at == 0)
        leaving.began_at = clock_seconds();
    while (!may_go(agent) && clock_seconds() < deadline)
        thread_wait_until(&agent->changed, &agent->lock, clock_seconds() + LOOK_SECONDS);
}

/* Outputs that are too large to digest in the time are flushed, and digested at the next boot. */
static void flush_unsealed(struct agent *agent)
{
    LOCAL_ATTEMPTS_FOREACH (attempt, agent) {
        {
            HOLD(&agent->lock);
            const struct local_state *state = &attempt->state;
            if (state->phase != LOCAL_STOPPED || state->end != END_FINISHED || state->is_flushed)
                continue;
        }
        AUTO_CLOSE int fd = open(agent->config.scratch_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (syncfs(fd) == 0)
            local_attempt_post_kind(attempt, LOCAL_EVENT_FLUSHED);
    }
}

void agent_leave(struct agent *agent, const char *reason, double patience)
{
    agent_wind_down(agent, reason, patience);
    agent_set_condition(agent, CONDITION_OFF, reason);
    double deadline = clock_seconds() + PROMPT_REPLY_SECONDS;
    flush_unsealed(agent);
    LOCAL_ATTEMPTS_FOREACH (attempt, agent)
        user_cache_flush(attempt);
    HOLD(&agent->lock);
    while (agent->announced != CONDITION_OFF &&
           thread_wait_until(&agent->changed, &agent->lock, deadline))
        ;
}

void agent_return(struct agent *agent)
{
    terms_follow_clock(agent);
    gpu_watch_retest(agent);
    agent_set_condition(agent, CONDITION_LEAVING, NULL);
    agent_set_condition(agent, CONDITION_OFF, NULL);
    HOLD(&agent->lock);
    leaving.began_at = leaving.stopped_at = 0;
}
