#include "kg/graph/evaluate.h"

#include <sys/param.h>

#include "kg/checkpoint.h"
#include "kg/graph/counts.h"
#include "kg/memory.h"
#include "kg/pairs/metrics.h"
#include "kg/progress.h"

static int score_all(struct graph_model *model, enum graph_view view, const struct pairs *pairs,
                     float *scores, struct error *error)
{
    size_t batch = model->shape.batch;
    struct progress progress = progress_start(0, (int64_t)pairs->count);
    for (size_t first = 0; first < pairs->count; first += batch) {
        if (checkpoint_stopping())
            return fail_code(error, ERROR_STOPPED, "stopped by SIGTERM");
        if (progress_due(&progress))
            progress_report(&progress, (int64_t)first, "scoring %s",
                            split_names[view == VIEW_VALID ? SPLIT_VALID : SPLIT_TEST]);
        if (graph_score(model, view, pairs->items + first, MIN(batch, pairs->count - first), NULL,
                        scores + first * model->shape.relations, error) < 0)
            return -1;
    }
    return 0;
}

static int record(const struct pairs *truth, const float *scores, int relations,
                  json_object *report, struct error *error)
{
    struct pair_metrics metrics;
    if (pair_metrics_measure(&metrics, truth, scores, relations, error) < 0)
        return -1;
    pair_metrics_record(&metrics, report);
    return 0;
}

static int evaluate_split(struct graph_model *model, enum split split, int limit,
                          json_object *report, struct error *error)
{
    const struct timeline *timeline = &model->timeline;
    enum graph_view view = split == SPLIT_VALID ? VIEW_VALID : VIEW_TEST;
    struct past past = timeline_view(timeline, view);
    struct triples future = {timeline->triples + past.known.end,
                             timeline->ends[split] - past.known.end};
    AUTO(pairs_free) struct pairs truth = {0};
    if (pairs_of_triples(&truth, &future, error) < 0)
        return -1;
    pairs_thin(&truth, limit);
    size_t floats = truth.count * timeline->relations;
    if (memory_check_room(floats * sizeof(float), "--eval-limit", error) < 0)
        return -1;
    AUTO_FREE float *scores = NEW(float, floats, error);
    if (!scores || score_all(model, view, &truth, scores, error) < 0 ||
        record(&truth, scores, timeline->relations, report, error) < 0)
        return -1;
    json_object *baselines = json_add_object(report, "baselines");
    for (enum baseline baseline = 0; baseline < BASELINE_COUNT; baseline++)
        if (counts_score(timeline, past, baseline, &truth, scores, error) < 0 ||
            record(&truth, scores, timeline->relations,
                   json_add_object(baselines, baseline_names[baseline]), error) < 0)
            return -1;
    return 0;
}

int graph_evaluate(struct graph_model *model, int limit, json_object *metrics, struct error *error)
{
    if (model->timeline.ends[SPLIT_TEST] == model->timeline.ends[SPLIT_TRAIN])
        return 0;
    for (enum split split = SPLIT_VALID; split <= SPLIT_TEST; split++)
        if (evaluate_split(model, split, limit, json_add_object(metrics, split_names[split]),
                           error) < 0)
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
