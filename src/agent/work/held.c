#include "agent/work/held.h"

#include <assert.h>
#include <sys/param.h>

#include "agent/work/tasks.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/stage/blobs.h"
#include "lib/stage/stored.h"

#define YOUNG_SECONDS 2 /* a file's time may lag the clock, and is compared in whole seconds */
#define IDLE_SECONDS 600
#define ARRIVAL_KEPT_SECONDS 3600
#define ARRIVAL_LEAST_SECONDS 5
#define ARRIVAL_BYTES_A_SECOND 25e6
#define LOOK_SECONDS 0.25

void held_note_arrival(struct agent *agent, const char *key, const struct part *part,
                       bool is_arriving)
{
    char name[ATTEMPT_KEY_MAX + 48];
    TEXT_PUT(name, "%s %lld %lld", key, (long long)part->kind, (long long)part->rank);
    HOLD(&agent->lock);
    if (!agent->arrivals && !(agent->arrivals = json_object_new_object()))
        return;
    json_object_object_del(agent->arrivals, name);
    pthread_cond_broadcast(&agent->changed);
    if (!is_arriving)
        return;
    json_object *arrival = json_add_object(agent->arrivals, name);
    json_set_text(arrival, "manifest", part->manifest);
    json_set_real(arrival, "offered_at", clock_seconds());
    json_set_real(arrival, "due_at",
                  clock_seconds() + ARRIVAL_LEAST_SECONDS +
                      (double)part->bytes / ARRIVAL_BYTES_A_SECOND);
}

static bool is_arriving(const struct agent *agent, const char *manifest)
{
    if (!agent->arrivals)
        return false;
    json_object_object_foreach (agent->arrivals, name, arrival) {
        (void)name;
        if (text_equal(json_text(arrival, "manifest"), manifest) &&
            clock_seconds() < json_real(arrival, "due_at"))
            return true;
    }
    return false;
}

void held_await_arrival(struct agent *agent, const char *manifest, const atomic_bool *abandon)
{
    HOLD(&agent->lock);
    while (is_arriving(agent, manifest) && !*abandon)
        thread_wait_until(&agent->changed, &agent->lock, clock_seconds() + LOOK_SECONDS);
}

struct needs {
    json_object *blobs;
    json_object *manifests; /* with their files */
    time_t cutoff;
};

static void needs_release(struct needs *needs)
{
    json_object_put(needs->blobs);
    json_object_put(needs->manifests);
}

static void spare_since(struct needs *needs, time_t since)
{
    if (since)
        needs->cutoff = MIN(needs->cutoff, since - YOUNG_SECONDS);
}

static void add_attempt(struct needs *needs, const struct local_attempt *attempt)
{
    assert(thread_holds(&attempt->agent->lock));
    const struct local_state *state = &attempt->state;
    for (int i = 0; i < state->copy_count; i++)
        blobs_keep(copy_is_in_scratch(&state->copies[i]) ? needs->blobs : needs->manifests,
                   state->copies[i].part.manifest);
    for (enum worker worker = 0; worker < WORKER_COUNT; worker++) {
        blobs_keep(needs->manifests, attempt->workers[worker].task.part.manifest);
        spare_since(needs, attempt->workers[worker].writing_since);
    }
    spare_since(needs, attempt->committing_since);
    blobs_keep(needs->blobs, json_text(attempt->details, "record"));
    if (state->phase == LOCAL_CLEARED)
        return;
    blobs_keep(needs->blobs, json_text(attempt->details, "inputs"));
    blobs_keep(needs->blobs, json_text(attempt->details, "foreseen"));
    blobs_keep(needs->blobs, attempt->base);
    JSON_FOREACH (part, json_child(attempt->details, "start"))
        blobs_keep(needs->manifests, json_text(part, "manifest"));
}

static void add_arrivals(struct needs *needs, json_object *arrivals)
{
    json_object_object_foreach (arrivals, name, arrival) {
        if (clock_seconds() - json_real(arrival, "offered_at") > ARRIVAL_KEPT_SECONDS)
            json_object_object_del(arrivals, name);
        else
            blobs_keep(needs->manifests, json_text(arrival, "manifest"));
    }
}

/* Returns the time since which files were spared for their age alone. */
static time_t sweep(struct agent *agent)
{
    AUTO(needs_release)
    struct needs needs = {json_object_new_object(), json_object_new_object(),
                          time(NULL) - YOUNG_SECONDS};
    if (!needs.blobs || !needs.manifests)
        return 0;
    {
        HOLD(&agent->lock);
        for (const struct local_attempt *attempt = agent->attempts; attempt;
             attempt = attempt->next)
            add_attempt(&needs, attempt);
        if (agent->arrivals)
            add_arrivals(&needs, agent->arrivals);
    }
    json_object_object_foreach (needs.manifests, digest, unused) {
        (void)unused;
        struct error error;
        if (*digest && blobs_keep_manifest(needs.blobs, agent->store, digest, &error) < 0) {
            log_line("%s", error.text);
            return time(NULL);
        }
    }
    blobs_sweep(agent->store, needs.blobs, needs.cutoff);
    return needs.cutoff;
}

/* True if a part was dropped, and not just the time ran out. */
static bool await_sweep(struct agent *agent, double seconds)
{
    double deadline = clock_seconds() + seconds;
    HOLD(&agent->lock);
    while (!agent->is_sweep_due && thread_wait_until(&agent->changed, &agent->lock, deadline))
        ;
    bool was_due = agent->is_sweep_due;
    agent->is_sweep_due = false;
    return was_due;
}

void *held_sweeper_run(void *argument)
{
    struct agent *agent = argument;
    for (time_t dropped_at = time(NULL); !agent->has_unread_state;) {
        bool has_spared_some = sweep(agent) <= dropped_at;
        if (await_sweep(agent, has_spared_some ? YOUNG_SECONDS : IDLE_SECONDS))
            dropped_at = time(NULL);
    }
    return NULL;
}

void held_audit(void *argument)
{
    struct agent *agent = argument;
    LOCAL_ATTEMPTS_FOREACH (attempt, agent) {
        struct local_state state;
        {
            HOLD(&agent->lock);
            local_copy(&state, &attempt->state);
        }
        for (const struct copy *copy = state.copies; copy < state.copies + state.copy_count;
             copy++) {
            struct error ignored;
            if (copy_is_in_scratch(copy) || !stored_tree_is_lost(agent->store, copy->part.manifest))
                continue;
            log_line("attempt %s: a part that this node holds is damaged", attempt->key);
            post_part(attempt, LOCAL_EVENT_DISCARD, &copy->part, &ignored);
        }
    }
}
