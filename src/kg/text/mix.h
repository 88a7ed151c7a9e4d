/* Fuses the branches: weight * graph + (1 - weight) * text, with a weight for each relation. */
#ifndef EROS_KG_TEXT_MIX_H
#define EROS_KG_TEXT_MIX_H

#include "kg/pairs/log_softmax.h"
#include "kg/pairs/pairs.h"

/* Each array is [pairs, relations], in log-probabilities. */
struct branch_scores {
    float *graph, *text, *fused;
    size_t pairs;
    int relations;
};

int branch_scores_allocate(struct branch_scores *scores, size_t pairs, int relations,
                           struct error *error);
void branch_scores_free(struct branch_scores *scores);

/* Fills `fused`. */
void mix_apply(const float *weights, const struct branch_scores *scores);

/* Finds the weights in [0, 1] that make `truth` most likely. Overwrites `fused`. */
int mix_fit(float *weights, const struct branch_scores *scores, const struct pairs *truth,
            struct error *error);

#endif
