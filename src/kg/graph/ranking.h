/*
 * Turns the network's probabilities into the scores that answers are ranked by. The likeliest
 * relations are mostly the common ones, so ranking by probability alone seldom names a rare one.
 *
 * First the share_product baseline gets a share of the probability: it reads more of an entity's
 * edges than the network does, and remembers the rare ones. Then each relation is weighted by how
 * rare it is. A right answer adds to macro F1 in inverse proportion to its relation's frequency,
 * and to nDCG the same for all, hence a weight of 1 + c / frequency. A busy pair holds more answers
 * but counts once in nDCG, so its c is larger.
 */
#ifndef EROS_KG_GRAPH_RANKING_H
#define EROS_KG_GRAPH_RANKING_H

#include "kg/graph/baselines.h"
#include "lib/base/json.h"

/* Zeroed, it leaves the network's logits as they are. */
struct ranking {
    double counts_share, rare_weight;
    bool recur;                          /* in the training triples */
    struct counter counters[VIEW_COUNT]; /* each is started when it is first needed */
};

enum {
    RANKING_MOST_RARE_WEIGHT = 100
};

void ranking_free(struct ranking *ranking);

/* They are among a model's settings, but not a checkpoint's: training does not depend on them. */
void ranking_record(const struct ranking *ranking, json_object *settings);
/* False if one is out of range. */
bool ranking_read(struct ranking *ranking, const json_object *settings);

/* Rewrites [count, relations] logits. */
int ranking_apply(struct ranking *ranking, const struct timeline *timeline, enum graph_view view,
                  const struct pair *pairs, size_t count, float *logits, struct error *error);

#endif
