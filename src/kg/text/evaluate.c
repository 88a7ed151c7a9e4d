#include "kg/text/evaluate.h"

#include <string.h>

#include "kg/checkpoint.h"
#include "kg/memory.h"
#include "kg/pairs/metrics.h"
#include "kg/progress.h"
#include "kg/text/scoring.h"
#include "lib/base/log.h"

static const char *const scorers[] = {"graph", "text", "fused"};

static int score_all(struct scoring *scoring, enum split split, const struct pairs *pairs,
                     const struct branch_scores *scores, struct error *error)
{
    struct progress progress = progress_start(0, (int64_t)pairs->count);
    scoring_start(scoring, (struct pair_run){.view = split == SPLIT_VALID ? VIEW_VALID : VIEW_TEST,
                                             .pairs = pairs->items,
                                             .count = pairs->count});
    for (size_t done = 0; done < pairs->count;) {
        struct branch_scores pass;
        if (checkpoint_check_stop(error) < 0 || scoring_next(scoring, &pass, error) < 0)
            return -1;
        if (!pass.pairs)
            continue;
        size_t at = done * pass.relations, bytes = sizeof(float) * pass.pairs * pass.relations;
        memcpy(scores->graph + at, pass.graph, bytes);
        memcpy(scores->text + at, pass.text, bytes);
        done += pass.pairs;
        if (progress_due(&progress) || done == pairs->count)
            progress_report(&progress, (int64_t)done, "%s: pair %zu of %zu", split_names[split],
                            done, pairs->count);
    }
    return 0;
}

/* The cross-entropy that training minimises. A pair's relations share its probability equally. */
static double mean_loss(const struct pairs *truth, const float *scores, int relations)
{
    double sum = 0;
    for (size_t pair = 0; pair < truth->count; pair++) {
        int first = truth->starts[pair], end = truth->starts[pair + 1];
        for (int i = first; i < end; i++)
            sum -= (double)scores[pair * relations + truth->relations[i]] / (end - first);
    }
    return truth->count ? sum / (double)truth->count : 0;
}

static int measure(const struct pair_questions *questions, const float *scores, int relations,
                   const json_object *validation, json_object *report, struct error *error)
{
    if (pair_metrics_measure(questions, scores, validation, report, error) < 0)
        return -1;
    json_set_real(report, "loss", mean_loss(&questions->truth, scores, relations));
    return 0;
}

/* The split's own fields are those of the scores that answers are ranked by. */
static int record(const struct text_branch *branch, const struct pair_questions *questions,
                  const struct branch_scores *scores, const json_object *validation,
                  json_object *report, struct error *error)
{
    const float *by_scorer[] = {scores->graph, scores->text, scores->fused};
    for (size_t i = 0; i < COUNT_OF(scorers); i++) {
        if (!branch->graph && by_scorer[i] != scores->text)
            continue;
        if (measure(questions, by_scorer[i], scores->relations, json_child(validation, scorers[i]),
                    json_add_object(report, scorers[i]), error) < 0)
            return -1;
    }
    const float *ranked_by = branch->graph ? scores->fused : scores->text;
    return measure(questions, ranked_by, scores->relations, validation, report, error);
}

/* On triples that they have learnt, the branch that memorises best would get all the weight. */
static void mix_evenly(struct text_branch *branch)
{
    for (int r = 0; r < branch->labels.relations.count; r++)
        branch->mix_weights[r] = 0.5f;
    log_line("no triples are held out to weigh the branches by, so they count equally");
}

int text_evaluate(struct text_branch *branch, const struct dataset *dataset, int limit,
                  bool fit_mix, json_object *metrics, struct error *error)
{
    if (!dataset->splits[SPLIT_VALID].count) {
        if (branch->graph && fit_mix)
            mix_evenly(branch);
        return 0;
    }
    AUTO_SCORING struct scoring *scoring = scoring_open(branch, NULL, NULL, error);
    if (!scoring)
        return -1;
    for (enum split split = SPLIT_VALID; split <= SPLIT_TEST; split++) {
        AUTO(pair_questions_free) struct pair_questions questions = {0};
        AUTO(branch_scores_free) struct branch_scores scores = {0};
        if (pair_questions_of_split(&questions, dataset, split, &branch->labels, limit, error) < 0)
            return -1;
        const struct pairs *truth = &questions.truth;
        int relations = branch->labels.relations.count;
        size_t bytes = COUNT_OF(scorers) * truth->count * relations * sizeof(float);
        if (memory_check_room(bytes, "--eval-limit", error) < 0 ||
            branch_scores_allocate(&scores, truth->count, relations, error) < 0 ||
            score_all(scoring, split, truth, &scores, error) < 0 ||
            (branch->graph && fit_mix && split == SPLIT_VALID &&
             mix_fit(branch->mix_weights, &scores, truth, error) < 0))
            return -1;
        mix_apply(branch->mix_weights, &scores);
        if (record(branch, &questions, &scores, pair_validation_report(metrics, split),
                   json_add_object(metrics, split_names[split]), error) < 0)
            return -1;
    }
    return 0;
}

void text_print_metrics(json_object *metrics)
{
    pair_metrics_print_heading();
    for (enum split split = SPLIT_VALID; split <= SPLIT_TEST; split++)
        for (size_t i = 0; i < COUNT_OF(scorers); i++) {
            json_object *report = json_child(json_child(metrics, split_names[split]), scorers[i]);
            if (report)
                pair_metrics_print(split_names[split], scorers[i], report);
        }
}
