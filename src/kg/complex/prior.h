/*
 * ComplEx learns which object goes with a subject and a relation. That says nothing of how common
 * the relation is, which matters most when a pair's relations are ranked. So a pair's scores gain
 * the logarithm of each relation's frequency in training, times a weight. How sharp the scores are
 * depends on the training, so the weight is the one that does best on the validation pairs.
 */
#ifndef EROS_KG_COMPLEX_PRIOR_H
#define EROS_KG_COMPLEX_PRIOR_H

#include "kg/pairs/metrics.h"

/* Zeroed, it adds nothing. */
struct prior {
    int32_t *counts; /* by relation */
    int32_t weight_percent;
};

/* Gives it a weight of 1. */
int prior_count(struct prior *prior, const struct triples *train, int relations,
                struct error *error);
/* `scores` are those of the questions without a prior. */
int prior_fit(struct prior *prior, const struct pair_questions *questions, const float *scores,
              struct error *error);
void prior_free(struct prior *prior);

/* To [pairs, relations] scores. */
void prior_add(const struct prior *prior, float *scores, size_t pairs, int relations);

int prior_save(const struct prior *prior, int relations, const char *folder, struct error *error);
/* Leaves `prior` zeroed if the folder has none. */
int prior_load(struct prior *prior, int relations, const char *folder, struct error *error);

#endif
