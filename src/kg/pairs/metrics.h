/* How well scores for every relation match the relations that pairs truly have. */
#ifndef EROS_KG_PAIRS_METRICS_H
#define EROS_KG_PAIRS_METRICS_H

#include "kg/pairs/pairs.h"
#include "lib/base/json.h"

/*
 * nDCG ranks all relations, ties by id. For F1 and recall a pair predicts as many of its best
 * relations as it truly has, which needs no threshold and so treats all scorers alike. Macro means
 * are over the relations that occur.
 */
struct pair_metrics {
    double ndcg, macro_f1, weighted_f1, macro_recall;
    size_t pairs;
};

/* `scores` is [truth->count, relation_count], on the host. */
int pair_metrics_measure(struct pair_metrics *metrics, const struct pairs *truth,
                         const float *scores, int relation_count, struct error *error);

/* Adds ndcg, macro_f1, weighted_f1, macro_recall and pairs to `object`. */
void pair_metrics_record(const struct pair_metrics *metrics, json_object *object);

/* A table on standard output, of objects that pair_metrics_record filled. */
void pair_metrics_print_heading(void);
void pair_metrics_print(const char *split, const char *scorer, const json_object *object);

#endif
