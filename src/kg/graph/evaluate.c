#include "kg/graph/evaluate.h"

#include <math.h>
#include <sys/param.h>

#include "kg/checkpoint.h"
#include "kg/memory.h"
#include "kg/pairs/metrics.h"
#include "kg/progress.h"

static int score_all(struct graph_model *model, enum graph_view view, const struct pairs *pairs,
                     float *scores, struct error *error)
{
    size_t batch = model->shape.batch;
    struct progress progress = progress_start(0, (int64_t)pairs->count);
    for (size_t first = 0; first < pairs->count; first += batch) {
        if (checkpoint_check_stop(error) < 0)
            return -1;
        if (progress_due(&progress))
            progress_report(&progress, (int64_t)first, "scoring %s",
                            split_names[view == VIEW_VALID ? SPLIT_VALID : SPLIT_TEST]);
        if (graph_answer(model, view, pairs->items + first, MIN(batch, pairs->count - first), NULL,
                         scores + first * model->shape.relations, error) < 0)
            return -1;
    }
    return 0;
}

/* `validation` has that split's baselines, or is NULL. */
static int measure_baselines(const struct timeline *timeline, struct past past,
                             const struct pair_questions *questions, float *scores,
                             const json_object *validation, json_object *baselines,
                             struct error *error)
{
    const struct pairs *truth = &questions->truth;
    AUTO(counter_free)
    struct counter counter = {.timeline = timeline,
                              .past = past,
                              .recur = questions->past.recur,
                              .most_edges = INT32_MAX};
    if (counter_start(&counter, error) < 0)
        return -1;
    for (enum baseline baseline = 0; baseline < BASELINE_COUNT; baseline++) {
        const char *name = baseline_names[baseline];
        if (checkpoint_check_stop(error) < 0)
            return -1;
        if (baseline_weigh(&counter, baseline, truth->items, truth->count, scores, error) < 0)
            return -1;
        for (size_t i = 0; i < truth->count * timeline->relations; i++)
            scores[i] = logf(scores[i]);
        if (pair_metrics_measure(questions, scores, json_child(validation, name),
                                 json_add_object(baselines, name), error) < 0)
            return -1;
    }
    return 0;
}

static int evaluate_split(struct graph_model *model, enum split split, int limit,
                          json_object *metrics, struct error *error)
{
    const struct timeline *timeline = &model->timeline;
    enum graph_view view = split == SPLIT_VALID ? VIEW_VALID : VIEW_TEST;
    struct past past = timeline_view(timeline, view);
    struct triples before = {timeline->triples, past.known.end};
    struct triples future = {before.items + before.count, timeline->ends[split] - before.count};
    AUTO(pair_questions_free) struct pair_questions questions = {0};
    if (pair_questions_start(&questions, before, future, &model->labels, limit, error) < 0)
        return -1;
    size_t floats = questions.truth.count * timeline->relations;
    if (memory_check_room(floats * sizeof(float), "--eval-limit", error) < 0)
        return -1;
    const json_object *validation = pair_validation_report(metrics, split);
    json_object *report = json_add_object(metrics, split_names[split]);
    AUTO_FREE float *scores = NEW(float, floats, error);
    if (!scores || score_all(model, view, &questions.truth, scores, error) < 0 ||
        pair_metrics_measure(&questions, scores, validation, report, error) < 0)
        return -1;
    return measure_baselines(timeline, past, &questions, scores,
                             json_child(validation, "baselines"),
                             json_add_object(report, "baselines"), error);
}

int graph_evaluate(struct graph_model *model, int limit, json_object *metrics, struct error *error)
{
    if (model->timeline.ends[SPLIT_TEST] == model->timeline.ends[SPLIT_TRAIN])
        return 0;
    for (enum split split = SPLIT_VALID; split <= SPLIT_TEST; split++)
        if (evaluate_split(model, split, limit, metrics, error) < 0)
            return -1;
    return 0;
}

void graph_print_metrics(json_object *metrics)
{
    pair_metrics_print_heading();
    for (enum split split = SPLIT_VALID; split <= SPLIT_TEST; split++) {
        json_object *report = json_child(metrics, split_names[split]);
        pair_metrics_print(split_names[split], "graph", report);
        for (int baseline = BASELINE_COUNT - 1; baseline >= 0; baseline--)
            pair_metrics_print(
                split_names[split], baseline_names[baseline],
                json_child(json_child(report, "baselines"), baseline_names[baseline]));
    }
}
