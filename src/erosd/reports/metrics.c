/* The figures behind `eros metrics`. No label holds a user's text, so the series stay few. */
#include <sys/param.h>

#include "erosd/reports/handlers.h"
#include "erosd/reports/status.h"
#include "erosd/reports/throttle.h"
#include "erosd/state/counters.h"
#include "lib/base/text.h"

#define GAUGE "gauge"
#define COUNTER "counter"

/* Returns its array of samples. */
static json_object *add_metric(json_object *metrics, const char *name, const char *type,
                               const char *help)
{
    json_object *metric = json_append(metrics, json_object_new_object());
    json_set_text(metric, "name", name);
    json_set_text(metric, "type", type);
    json_set_text(metric, "help", help);
    return json_add_array(metric, "samples");
}

/* Returns its labels. `label` may be NULL. */
static json_object *add_sample(json_object *samples, const char *label, const char *text,
                               int64_t value)
{
    json_object *sample = json_append(samples, json_object_new_object());
    json_object *labels = json_add_object(sample, "labels");
    if (label)
        json_set_text(labels, label, text);
    json_set_integer(sample, "value", value);
    return labels;
}

static void add_nodes(json_object *metrics, const struct controller *controller)
{
    json_object *states = add_metric(metrics, "eros_node_state", GAUGE,
                                     "1 for the state that eros status shows for the node.");
    json_object *usable =
        add_metric(metrics, "eros_node_usable", GAUGE, "Whether the node can take work.");
    json_object *since = add_metric(metrics, "eros_node_state_timestamp_seconds", GAUGE,
                                    "When the node's state began.");
    for (int i = 0; i < controller->config.node_count; i++) {
        const struct node *node = &controller->nodes[i];
        AUTO_JSON json_object *entry = describe_node(controller, node);
        const char *state = json_flag(entry, "asleep") ? "asleep" : json_text(entry, "state");
        json_set_text(add_sample(states, "node", node->name, 1), "state", state);
        add_sample(since, "node", node->name, json_integer(entry, "since"));
        const struct snapshot_node *planned = snapshot_find(&controller->snapshot, node->name);
        if (planned)
            add_sample(usable, "node", node->name, planned->usable);
    }
}

static void add_jobs(json_object *metrics, const struct controller *controller)
{
    static const char *const states[] = {"waiting",    "pending",   "held",    "starting",
                                         "pinning",    "staging",   "running", "stopping",
                                         "collecting", "publishing"};
    int64_t counts[COUNT_OF(states)] = {0};
    time_t oldest = time(NULL);
    for (size_t i = 0; i < controller->queue.count; i++) {
        const struct job *job = &controller->queue.jobs[i];
        if (!job->ours || job_has_ended(job->info))
            continue;
        const char *state = job_shown_state(job, job_last_attempt(controller, job));
        for (size_t known = 0; known < COUNT_OF(states); known++)
            counts[known] += text_equal(state, states[known]);
        if (text_equal(state, "waiting") && !job->holds_out)
            oldest = MIN(oldest, job->info->submit_time);
    }
    json_object *samples = add_metric(metrics, "eros_jobs", GAUGE,
                                      "#EROS jobs by state. An array's unstarted tasks are one.");
    for (size_t known = 0; known < COUNT_OF(states); known++)
        add_sample(samples, "state", states[known], counts[known]);
    add_sample(add_metric(metrics, "eros_longest_wait_seconds", GAUGE,
                          "Age of the oldest job that no variant can run."),
               NULL, NULL, time(NULL) - oldest);
}

static void add_undelivered(json_object *metrics, const struct controller *controller)
{
    int64_t away = 0;
    int64_t unwritable = 0;
    LIST_FOREACH (attempt, controller->attempts) {
        away += away_with_results(controller, attempt) != NULL;
        unwritable += attempt->phase == PHASE_PUBLISHING && attempt->obstacle != OBSTACLE_NONE;
    }
    json_object *samples = add_metric(metrics, "eros_undelivered_results", GAUGE,
                                      "Jobs whose results cannot reach the submit directory now.");
    add_sample(samples, "cause", "node_away", away);
    add_sample(samples, "cause", "unwritable", unwritable);
}

struct total {
    const char *counter;
    const char *help;
};

static json_object *add_total(json_object *metrics, const struct total *total)
{
    char name[64];
    TEXT_PUT(name, "eros_%s_total", total->counter);
    return add_metric(metrics, name, COUNTER, total->help);
}

/* Every series is there from the start, at 0, or Prometheus would miss its first increase. */
static void add_totals(json_object *metrics, const struct controller *controller,
                       const json_object *counters)
{
    static const struct total by_node[] = {
        {COUNTER_WAKES, "Wakes begun."},
        {COUNTER_WAKE_SUCCESSES, "Wakes after which the node could take work."},
        {COUNTER_WAKE_FAILURES, "Wakes that failed or were called off."},
        {COUNTER_SLEEPS, "Times that the node was told to sleep."},
    };
    static const struct total plain[] = {
        {COUNTER_ATTEMPTS_STARTED, "Attempts begun."},
        {COUNTER_FALLBACKS, "Attempts begun in a variant other than the job's best."},
        {COUNTER_LOST_WORK, "Node time between last checkpoints and interruptions."},
    };
    static const struct total ended = {COUNTER_ATTEMPTS_ENDED, "Attempts ended, by outcome."};
    for (const struct total *total = by_node; total < by_node + COUNT_OF(by_node); total++) {
        json_object *samples = add_total(metrics, total);
        for (int i = 0; i < controller->config.node_count; i++) {
            const char *node = controller->nodes[i].name;
            if (!controller->config.nodes[i].relay_only)
                add_sample(samples, "node", node,
                           json_integer(json_child(counters, total->counter), node));
        }
    }
    for (const struct total *total = plain; total < plain + COUNT_OF(plain); total++)
        add_sample(add_total(metrics, total), NULL, NULL,
                   json_integer(json_child(counters, total->counter), ""));
    json_object *samples = add_total(metrics, &ended);
    for (enum outcome outcome = OUTCOME_COMPLETED; outcome < OUTCOME_COUNT; outcome++)
        add_sample(samples, "outcome", outcome_name(outcome),
                   json_integer(json_child(counters, ended.counter), outcome_name(outcome)));
}

int handle_metrics(void *context, struct request *request, struct error *error)
{
    struct controller *controller = context;
    HOLD_THROTTLED(controller);
    AUTO_JSON json_object *counters = counters_read(controller, error);
    if (!counters)
        return -1;
    bool ready = require_slurm_view(controller, error) == 0;
    json_object *metrics = json_add_array(request->reply, "metrics");
    add_sample(add_metric(metrics, "eros_slurmctld_up", GAUGE, "Whether slurmctld answers erosd."),
               NULL, NULL, ready && !slurm_silence(controller));
    if (ready) {
        add_nodes(metrics, controller);
        add_jobs(metrics, controller);
    }
    add_undelivered(metrics, controller);
    add_totals(metrics, controller, counters);
    return 0;
}
