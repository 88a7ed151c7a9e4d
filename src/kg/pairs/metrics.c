#include "kg/pairs/metrics.h"

#include <float.h>
#include <math.h>

#include "kg/best.h"
#include "kg/memory.h"
#include "kg/pairs/log_softmax.h"

enum {
    THRESHOLDS = 100 /* whole hundredths of probability */
};

static bool has_one_time(struct triples triples)
{
    for (size_t i = 1; i < triples.count; i++)
        if (triples.items[i].time != triples.items[0].time)
            return false;
    return true;
}

int pair_past_facts(struct known *known, struct triples past, int entities, struct error *error)
{
    if (known_of_triples(known, past.items, past.count, entities, error) < 0)
        return -1;
    if (has_one_time(past))
        known->recur = known_repeats_recur(past.count - known->count, past.count);
    return 0;
}

int pair_questions_start(struct pair_questions *questions, struct triples past,
                         struct triples future, const struct model_labels *labels, size_t limit,
                         struct error *error)
{
    questions->relations = labels->relations.count;
    if (pairs_of_triples(&questions->truth, &future, error) < 0)
        return -1;
    pairs_thin(&questions->truth, limit);
    return pair_past_facts(&questions->past, past, labels->entities.count, error);
}

int pair_questions_of_split(struct pair_questions *questions, const struct dataset *dataset,
                            enum split split, const struct model_labels *labels, size_t limit,
                            struct error *error)
{
    struct triples future = dataset->splits[split];
    struct triples past = {dataset->all.items, future.items - dataset->all.items};
    return pair_questions_start(questions, past, future, labels, limit, error);
}

void pair_questions_free(struct pair_questions *questions)
{
    pairs_free(&questions->truth);
    known_free(&questions->past);
}

/* One pair. Each array has an entry for each relation. */
struct answer {
    int relations;
    float *scores;
    bool *is_true, *is_known;
    int32_t *order;
};

static void answer_free(struct answer *answer)
{
    free(answer->scores);
    free(answer->is_true);
    free(answer->is_known);
    free(answer->order);
}

static void read_answer(struct answer *answer, const struct pair_questions *questions, size_t pair,
                        const float *scores)
{
    const struct pairs *truth = &questions->truth;
    struct pair ends = truth->items[pair];
    for (int r = 0; r < answer->relations; r++) {
        answer->is_true[r] = answer->is_known[r] = false;
        answer->scores[r] = scores[r];
    }
    for (int i = truth->starts[pair]; i < truth->starts[pair + 1]; i++)
        answer->is_true[truth->relations[i]] = true;
    size_t count;
    const struct fact *facts = known_of_pair(&questions->past, ends.subject, ends.object, &count);
    for (size_t i = 0; i < count; i++) {
        answer->is_known[facts[i].relation] = true;
        if (!questions->past.recur)
            answer->scores[facts[i].relation] = -FLT_MAX;
    }
    best_scores(answer->scores, answer->relations, answer->order, answer->relations);
}

/* Returns how many relations stay in the order. */
static int drop_known(struct answer *answer)
{
    int kept = 0;
    for (int place = 0; place < answer->relations; place++)
        if (!answer->is_known[answer->order[place]])
            answer->order[kept++] = answer->order[place];
    return kept;
}

struct tally {
    double actual, predicted, right;
};

static double f1_of(struct tally tally)
{
    return tally.right > 0 ? 2 * tally.right / (tally.actual + tally.predicted) : 0;
}

struct rankings {
    struct tally *tallies; /* by relation */
    double ndcg_sum;
    size_t pairs;
};

/* Of the first `ranked` in the order. A pair with no true relation among them is passed over. */
static void add_ranking(struct rankings *rankings, const struct answer *answer, int ranked)
{
    double gain = 0, ideal = 0;
    int count = 0;
    for (int place = 0; place < ranked; place++) {
        if (!answer->is_true[answer->order[place]])
            continue;
        rankings->tallies[answer->order[place]].actual++;
        gain += 1 / log2(place + 2);
        ideal += 1 / log2(count + 2);
        count++;
    }
    for (int place = 0; place < count; place++) {
        struct tally *tally = &rankings->tallies[answer->order[place]];
        tally->predicted++;
        tally->right += answer->is_true[answer->order[place]];
    }
    if (count > 0) {
        rankings->ndcg_sum += gain / ideal;
        rankings->pairs++;
    }
}

static void record_rankings(const struct rankings *rankings, int relations, json_object *report)
{
    double macro_f1 = 0, weighted_f1 = 0, macro_recall = 0, occurring = 0, total = 0;
    for (int r = 0; r < relations; r++) {
        struct tally tally = rankings->tallies[r];
        if (tally.actual == 0)
            continue;
        macro_f1 += f1_of(tally);
        weighted_f1 += f1_of(tally) * tally.actual;
        macro_recall += tally.right / tally.actual;
        occurring++;
        total += tally.actual;
    }
    if (rankings->pairs > 0) {
        json_set_real(report, "ndcg", rankings->ndcg_sum / (double)rankings->pairs);
        json_set_real(report, "macro_f1", macro_f1 / occurring);
        json_set_real(report, "weighted_f1", weighted_f1 / total);
        json_set_real(report, "macro_recall", macro_recall / occurring);
    }
    json_set_integer(report, "pairs", (int64_t)rankings->pairs);
}

/* For one relation: the pairs whose probability reaches each threshold, and the right ones. */
struct reached {
    int32_t predicted[THRESHOLDS], right[THRESHOLDS];
};

/* Leaves log-probabilities in the scores. */
static void add_probabilities(struct reached *reached, struct answer *answer)
{
    log_softmax_rows(answer->scores, 1, answer->relations);
    for (int r = 0; r < answer->relations; r++) {
        float hundredths = THRESHOLDS * expf(answer->scores[r]);
        for (int threshold = 1; threshold < THRESHOLDS && hundredths >= (float)threshold;
             threshold++) {
            reached[r].predicted[threshold]++;
            reached[r].right[threshold] += answer->is_true[r];
        }
    }
}

static double macro_f1_at(int threshold, const struct reached *reached, const struct tally *tallies,
                          int relations)
{
    double sum = 0;
    for (int r = 0; r < relations; r++)
        sum += f1_of((struct tally){tallies[r].actual, reached[r].predicted[threshold],
                                    reached[r].right[threshold]});
    return sum / relations;
}

/* Of several that do equally well, the nearest to a half. */
static int best_threshold(const struct reached *reached, const struct tally *tallies, int relations)
{
    int best = 0;
    double best_f1 = -1;
    for (int threshold = 1; threshold < THRESHOLDS; threshold++) {
        double f1 = macro_f1_at(threshold, reached, tallies, relations);
        bool is_nearer = abs(threshold - THRESHOLDS / 2) < abs(best - THRESHOLDS / 2);
        if (f1 > best_f1 || (f1 == best_f1 && is_nearer)) {
            best = threshold;
            best_f1 = f1;
        }
    }
    return best;
}

int pair_metrics_measure(const struct pair_questions *questions, const float *scores,
                         const json_object *validation, json_object *report, struct error *error)
{
    int relations = questions->relations;
    size_t pairs = questions->truth.count;
    if (pairs == 0)
        return fail(error, "there are no pairs to measure");
    for (size_t i = 0; i < pairs * relations; i++)
        if (isnan(scores[i]))
            return fail(error, "the model gives scores that are not numbers");
    AUTO(answer_free)
    struct answer answer = {relations, NEW(float, relations, error), NEW(bool, relations, error),
                            NEW(bool, relations, error), NEW(int32_t, relations, error)};
    AUTO_FREE struct tally *tallies = NEW(struct tally, 2 * (size_t)relations, error);
    AUTO_FREE struct reached *reached = NEW(struct reached, relations, error);
    if (!answer.scores || !answer.is_true || !answer.is_known || !answer.order || !tallies ||
        !reached)
        return -1;

    struct rankings all = {.tallies = tallies}, unknown = {.tallies = tallies + relations};
    for (size_t pair = 0; pair < pairs; pair++) {
        read_answer(&answer, questions, pair, scores + pair * relations);
        add_ranking(&all, &answer, relations);
        add_ranking(&unknown, &answer, drop_known(&answer));
        add_probabilities(reached, &answer);
    }
    int threshold = validation ? (int)lround(THRESHOLDS * json_real(validation, "threshold"))
                               : best_threshold(reached, tallies, relations);
    record_rankings(&all, relations, report);
    json_set_real(report, "threshold", (double)threshold / THRESHOLDS);
    json_set_real(report, "threshold_macro_f1",
                  macro_f1_at(threshold, reached, tallies, relations));
    record_rankings(&unknown, relations, json_add_object(report, "new_relations"));
    return 0;
}

const json_object *pair_validation_report(const json_object *metrics, enum split split)
{
    return split == SPLIT_VALID ? NULL : json_child(metrics, split_names[SPLIT_VALID]);
}

void pair_metrics_print_heading(void)
{
    printf("%-6s %-19s %6s %9s %12s %13s %13s %9s\n", "split", "scorer", "nDCG", "macro F1",
           "weighted F1", "macro recall", "threshold F1", "new nDCG");
}

void pair_metrics_print(const char *split, const char *scorer, const json_object *report)
{
    const json_object *unknown = json_child(report, "new_relations");
    printf("%-6s %-19s %6.4f %9.4f %12.4f %13.4f %13.4f", split, scorer, json_real(report, "ndcg"),
           json_real(report, "macro_f1"), json_real(report, "weighted_f1"),
           json_real(report, "macro_recall"), json_real(report, "threshold_macro_f1"));
    if (json_integer(unknown, "pairs") > 0)
        printf(" %9.4f\n", json_real(unknown, "ndcg"));
    else
        printf(" %9s\n", "-");
}
