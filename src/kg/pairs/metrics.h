/*
 * How well scores for every relation match the relations that pairs truly have. Every scorer is
 * measured here, models and baselines alike, so that none gains from a rule that another lacks.
 *
 * ndcg ranks all relations, ties by id. For macro_f1, weighted_f1 and macro_recall a pair predicts
 * as many of its best relations as it truly has, and the means are over the relations that occur.
 * new_relations has the same measures without the relations that the pair had before.
 * threshold_macro_f1 is Hakken's measure: a pair predicts each relation whose probability reaches a
 * threshold, and the mean is over all relations, with 0 for one that is never right.
 *
 * Where facts do not recur, the relations that a pair had before are ranked last.
 */
#ifndef EROS_KG_PAIRS_METRICS_H
#define EROS_KG_PAIRS_METRICS_H

#include "kg/known.h"
#include "kg/pairs/pairs.h"
#include "lib/base/json.h"

/* The pairs of a held-out split. Zeroed, it is empty. */
struct pair_questions {
    struct pairs truth;
    struct known past;
    int relations;
};

/* The facts before a split, and whether they recur. Without times, they do if they are repeated. */
int pair_past_facts(struct known *known, struct triples past, int entities, struct error *error);

/* Asks about at most `limit` of the future's pairs. */
int pair_questions_start(struct pair_questions *questions, struct triples past,
                         struct triples future, const struct model_labels *labels, size_t limit,
                         struct error *error);
/* The same, for a split and all before it. */
int pair_questions_of_split(struct pair_questions *questions, const struct dataset *dataset,
                            enum split split, const struct model_labels *labels, size_t limit,
                            struct error *error);
void pair_questions_free(struct pair_questions *questions);

/*
 * Adds the measures to `report`. `scores` is [truth.count, relations] logits, on the host. The
 * threshold is that of `validation`, the same scorer's report, or if that is NULL, the best one.
 */
int pair_metrics_measure(const struct pair_questions *questions, const float *scores,
                         const json_object *validation, json_object *report, struct error *error);

/* The `valid` object of `metrics` for the test split, and NULL for validation itself. */
const json_object *pair_validation_report(const json_object *metrics, enum split split);

/* A table on standard output, of such reports. */
void pair_metrics_print_heading(void);
void pair_metrics_print(const char *split, const char *scorer, const json_object *report);

#endif
