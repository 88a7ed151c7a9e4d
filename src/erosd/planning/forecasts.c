#include "erosd/planning/forecasts.h"

#include <string.h>

#include "erosd/state/history.h"
#include "lib/base/clock.h"
#include "lib/forecast/forecast.h"
#include "lib/planner/match.h"

#define FRESH_SECONDS 60
#define WORKING_SECONDS 0.25 /* in one round; what is left waits for the next */
#define SETTLE_SECONDS 5     /* after this a sample is in the history */

struct answer {
    struct snapshot_forecast forecast;
    struct nodeset usable; /* those of the pool that were, when it was given */
    time_t given_at;
};

struct answers {
    int count;
    struct answer items[FORECASTS_MAX];
};

/* Kept from round to round for as long as some job asks. */
static struct answers known;
static struct trace *traces; /* one for each node of eros.conf */

struct inquiry {
    struct controller *controller;
    struct snapshot snapshot;
    struct answers answers;
    struct nodeset usable;
    time_t now;
    double deadline;
};

static void inquiry_release(struct inquiry *inquiry)
{
    snapshot_release(&inquiry->snapshot);
}

static struct answer *find_answer(struct answers *answers, const struct need *need)
{
    for (int i = 0; i < answers->count; i++)
        if (need_equal(&answers->items[i].forecast.need, need))
            return &answers->items[i];
    return NULL;
}

static void ask(struct answers *answers, const struct need *need)
{
    if (answers->count == FORECASTS_MAX || find_answer(answers, need))
        return;
    const struct answer *earlier = find_answer(&known, need);
    answers->items[answers->count++] = earlier ? *earlier : (struct answer){.forecast.need = *need};
}

static void ask_for_job(struct inquiry *inquiry, const struct job *job)
{
    AUTO(placement_release) struct placement placement = job_placement(job);
    struct plan plan;
    placement.patience = 0;
    plan_job(&plan, job->variants, &placement, &inquiry->snapshot);
    for (int variant = 0; variant < plan.available; variant++) {
        struct needs needs;
        list_needs(&needs, &job->variants->items[variant].shape, &placement, &inquiry->snapshot);
        for (int i = 0; i < needs.count; i++)
            ask(&inquiry->answers, &needs.items[i]);
    }
}

/* A trace gains a sample only with each slot. */
static int renew_trace(struct trace *trace, const struct inquiry *inquiry, const struct node *node,
                       struct error *error)
{
    HOLD(&inquiry->controller->lock);
    trace->awaits_terms = node_awaits_terms(node);
    if (trace->now / SLOT_SECONDS == (inquiry->now - SETTLE_SECONDS) / SLOT_SECONDS &&
        lending_equal(&trace->lending, &node->lending))
        return 0;
    AUTO_JSON json_object *history =
        history_of(inquiry->controller, node, inquiry->now - TRACE_SECONDS - SLOT_SECONDS, error);
    if (!history)
        return -1;
    trace_from_json(trace, inquiry->now - SETTLE_SECONDS, history);
    return 0;
}

static int likely_in(const struct quorum *quorum, time_t now)
{
    struct arrival arrival;
    if (!forecast_arrival(&arrival, quorum, now))
        return TOO_LITTLE_HISTORY;
    int seconds = arrival_likely_in(&arrival);
    return seconds < 0 ? NOT_LIKELY : seconds;
}

/* Leaves the answer as it is if the round's time runs out. */
static int renew_answer(struct answer *answer, const struct inquiry *inquiry, struct error *error)
{
    const struct need *need = &answer->forecast.need;
    struct nodeset usable = nodeset_common(&inquiry->usable, &need->pool);
    if (labs(inquiry->now - answer->given_at) < FRESH_SECONDS &&
        memcmp(&usable, &answer->usable, sizeof usable) == 0)
        return 0;
    struct candidate candidates[NODES_MAX];
    struct quorum quorum = {.candidates = candidates, .count = need->count};
    NODESET_FOREACH (place, &need->pool) {
        const struct node *node =
            node_find(inquiry->controller, inquiry->snapshot.nodes[place].name);
        struct trace *trace = &traces[node - inquiry->controller->nodes];
        if (clock_seconds() > inquiry->deadline)
            return 0;
        if (renew_trace(trace, inquiry, node, error) < 0)
            return -1;
        candidates[quorum.candidate_count++] = (struct candidate){
            trace, nodeset_has(&need->required, place), nodeset_has(&usable, place)};
    }
    answer->forecast.likely_in = likely_in(&quorum, inquiry->now);
    answer->usable = usable;
    answer->given_at = inquiry->now;
    return 0;
}

static int gather_questions(struct inquiry *inquiry, json_object *document, struct error *error)
{
    const struct queue *queue = &inquiry->controller->queue;
    for (size_t i = 0; i < queue->count; i++) {
        if (job_patience(&queue->jobs[i]) == 0)
            continue;
        if (!inquiry->snapshot.document && snapshot_open(&inquiry->snapshot, document, error) < 0)
            return -1;
        ask_for_job(inquiry, &queue->jobs[i]);
    }
    for (int i = 0; i < inquiry->snapshot.node_count; i++)
        nodeset_put(&inquiry->usable, i, inquiry->snapshot.nodes[i].usable);
    return 0;
}

int add_forecasts(json_object *document, struct controller *controller, struct error *error)
{
    AUTO(inquiry_release) struct inquiry inquiry = {.controller = controller, .now = time(NULL)};
    int status = gather_questions(&inquiry, document, error);
    if (inquiry.answers.count == 0) {
        free(traces);
        traces = NULL;
    } else if (!traces && !(traces = calloc(controller->config.node_count, sizeof *traces))) {
        return fail_memory(error);
    }
    inquiry.deadline = clock_seconds() + WORKING_SECONDS;
    for (int i = 0; i < inquiry.answers.count; i++) {
        struct answer *answer = &inquiry.answers.items[i];
        if (status == 0)
            status = renew_answer(answer, &inquiry, error);
        /* A job must not hold out for an answer that cannot come. */
        if (status < 0)
            answer->forecast.likely_in = TOO_LITTLE_HISTORY;
        if (answer->given_at || status < 0)
            snapshot_document_add_forecast(document, &answer->forecast);
    }
    known = inquiry.answers;
    return status;
}
