#include "kg/text/mix.h"

#include <math.h>
#include <string.h>

#include "kg/memory.h"

enum {
    ROUNDS = 12
};

/* A normal prior, of deviation 0.1, that keeps a rare relation's weight near the common one. */
static const double prior_precision = 100;

int branch_scores_allocate(struct branch_scores *scores, size_t pairs, int relations,
                           struct error *error)
{
    *scores = (struct branch_scores){NEW(float, pairs *relations, error),
                                     NEW(float, pairs *relations, error),
                                     NEW(float, pairs *relations, error), pairs, relations};
    return scores->graph && scores->text && scores->fused ? 0 : -1;
}

void branch_scores_free(struct branch_scores *scores)
{
    free(scores->graph);
    free(scores->text);
    free(scores->fused);
}

void mix_apply(const float *weights, const struct branch_scores *scores)
{
    for (size_t pair = 0, at = 0; pair < scores->pairs; pair++)
        for (int r = 0; r < scores->relations; r++, at++)
            scores->fused[at] =
                weights[r] * scores->graph[at] + (1 - weights[r]) * scores->text[at];
    log_softmax_rows(scores->fused, scores->pairs, scores->relations);
}

/* Of the cross-entropy, along one relation's weight. The curvature is an upper bound. */
struct derivatives {
    double slope, curvature;
};

static void differentiate(const float *weights, const struct branch_scores *scores,
                          const struct pairs *truth, struct derivatives *of)
{
    mix_apply(weights, scores);
    memset(of, 0, scores->relations * sizeof *of);
    for (size_t pair = 0; pair < scores->pairs; pair++) {
        size_t at = pair * scores->relations;
        const float *graph = scores->graph + at, *text = scores->text + at;
        for (int r = 0; r < scores->relations; r++) {
            double gap = graph[r] - text[r], probability = expf(scores->fused[at + r]);
            of[r].slope += probability * gap;
            of[r].curvature += probability * gap * gap;
        }
        int first = truth->starts[pair], count = truth->starts[pair + 1] - first;
        for (const int32_t *r = truth->relations + first; r < truth->relations + first + count; r++)
            of[*r].slope -= (double)(graph[*r] - text[*r]) / count;
    }
}

/* The cross-entropy is convex in the weights, so bisection finds the best common one. */
static float fit_common(float *weights, const struct branch_scores *scores,
                        const struct pairs *truth, struct derivatives *of)
{
    float low = 0, high = 1;
    for (int round = 0; round < ROUNDS; round++) {
        for (int r = 0; r < scores->relations; r++)
            weights[r] = (low + high) / 2;
        differentiate(weights, scores, truth, of);
        double slope = 0;
        for (int r = 0; r < scores->relations; r++)
            slope += of[r].slope;
        *(slope > 0 ? &high : &low) = weights[0];
    }
    return weights[0];
}

int mix_fit(float *weights, const struct branch_scores *scores, const struct pairs *truth,
            struct error *error)
{
    AUTO_FREE struct derivatives *of = NEW(struct derivatives, scores->relations, error);
    if (!of)
        return -1;
    float common = fit_common(weights, scores, truth, of);
    for (int round = 0; round < ROUNDS; round++) {
        differentiate(weights, scores, truth, of);
        for (int r = 0; r < scores->relations; r++) {
            double step = (of[r].slope + prior_precision * (weights[r] - common)) /
                          (of[r].curvature + prior_precision);
            weights[r] = (float)fmin(1, fmax(0, weights[r] - step));
        }
    }
    return 0;
}
