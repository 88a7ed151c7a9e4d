#include "kg/pairs/metrics.h"

#include <math.h>

#include "kg/best.h"
#include "kg/memory.h"

struct tally {
    double actual, predicted, right;
    size_t last_pair; /* the last to have this relation, plus one */
};

static double pair_ndcg(const struct pairs *truth, size_t pair, const int32_t *order,
                        struct tally *tallies)
{
    int count = truth->starts[pair + 1] - truth->starts[pair];
    double gain = 0, ideal = 0;
    for (int k = 0; k < count; k++) {
        struct tally *tally = &tallies[truth->relations[truth->starts[pair] + k]];
        tally->actual++;
        tally->last_pair = pair + 1;
        tallies[order[k]].predicted++;
        ideal += 1 / log2(k + 2);
    }
    for (int place = 0, found = 0; found < count; place++)
        if (tallies[order[place]].last_pair == pair + 1) {
            tallies[order[place]].right += place < count;
            gain += 1 / log2(place + 2);
            found++;
        }
    return gain / ideal;
}

static void average_relations(struct pair_metrics *metrics, const struct tally *tallies, int count)
{
    double occurring = 0, total = 0;
    for (const struct tally *tally = tallies; tally < tallies + count; tally++) {
        if (tally->actual == 0)
            continue;
        double f1 = 2 * tally->right / (tally->actual + tally->predicted);
        metrics->macro_f1 += f1;
        metrics->weighted_f1 += f1 * tally->actual;
        metrics->macro_recall += tally->right / tally->actual;
        occurring++;
        total += tally->actual;
    }
    metrics->macro_f1 /= occurring;
    metrics->weighted_f1 /= total;
    metrics->macro_recall /= occurring;
}

int pair_metrics_measure(struct pair_metrics *metrics, const struct pairs *truth,
                         const float *scores, int relation_count, struct error *error)
{
    AUTO_FREE struct tally *tallies = NEW(struct tally, relation_count, error);
    AUTO_FREE int32_t *order = NEW(int32_t, relation_count, error);
    if (!tallies || !order)
        return -1;
    if (truth->count == 0)
        return fail(error, "there are no pairs to measure");
    for (size_t i = 0; i < truth->count * relation_count; i++)
        if (isnan(scores[i]))
            return fail(error, "the model gives scores that are not numbers");
    *metrics = (struct pair_metrics){.pairs = truth->count};
    for (size_t i = 0; i < truth->count; i++) {
        best_scores(scores + i * relation_count, relation_count, order, relation_count);
        metrics->ndcg += pair_ndcg(truth, i, order, tallies);
    }
    metrics->ndcg /= (double)truth->count;
    average_relations(metrics, tallies, relation_count);
    return 0;
}

void pair_metrics_record(const struct pair_metrics *metrics, json_object *object)
{
    json_set_real(object, "ndcg", metrics->ndcg);
    json_set_real(object, "macro_f1", metrics->macro_f1);
    json_set_real(object, "weighted_f1", metrics->weighted_f1);
    json_set_real(object, "macro_recall", metrics->macro_recall);
    json_set_integer(object, "pairs", (int64_t)metrics->pairs);
}

void pair_metrics_print_heading(void)
{
    printf("%-6s %-19s %6s %9s %12s %13s\n", "split", "scorer", "nDCG", "macro F1", "weighted F1",
           "macro recall");
}

void pair_metrics_print(const char *split, const char *scorer, const json_object *object)
{
    printf("%-6s %-19s %6.4f %9.4f %12.4f %13.4f\n", split, scorer, json_real(object, "ndcg"),
           json_real(object, "macro_f1"), json_real(object, "weighted_f1"),
           json_real(object, "macro_recall"));
}
