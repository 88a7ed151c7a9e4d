/*
 * What discovery learns besides the model: the perceptron, from the training triples, and the
 * calibration, from validation. For that it searches as a user would, knowing only the training
 * triples, and sees which of the hypotheses at the top of its lists validation bears out.
 * No test triple is read.
 */
#ifndef EROS_KG_DISCOVER_FORECASTER_H
#define EROS_KG_DISCOVER_FORECASTER_H

#include "kg/discover/search.h"

/* Zeroed, it can be freed. */
struct forecaster {
    struct perceptron perceptron;
    struct calibration by_model, by_counts;
};

void forecaster_free(struct forecaster *forecaster);

/* It fails with ERROR_STOPPED once SIGTERM has come. */
int forecaster_fit(struct forecaster *forecaster, const struct timeline *timeline,
                   const int32_t *domains, const struct relation_model *model, int threads,
                   struct error *error);

/* Says in a sentence what a chance is the chance of. */
void forecaster_explain(const struct timeline *timeline, char *sentence, size_t size);

/* The pair that has been read, with this relation, its chance and its score. */
struct finding forecaster_judge(const struct forecaster *forecaster,
                                const struct relation_model *model, const struct reading *reading,
                                int relation);

#endif
