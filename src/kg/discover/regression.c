#include "kg/discover/regression.h"

#include <sys/param.h>

#include "kg/memory.h"

enum {
    MOST_ROUNDS = 40,
    MOST_HALVINGS = 12,
    MOST_SHIFT = 64,
    SHIFT_BISECTIONS = 24
};

static const double RIDGE = 2, RIDGE_IN_BURSTS = 50, RIDGE_OF_ONE = 0.1;

int observations_add(struct observations *observations, const struct observation *observation,
                     struct error *error)
{
    if (memory_make_room(&observations->items, observations->count, sizeof *observation, error) < 0)
        return -1;
    observations->items[observations->count++] = *observation;
    return 0;
}

void observations_free(struct observations *observations)
{
    free(observations->items);
    *observations = (struct observations){0};
}

/* The loss at some weights. Each row has the curvature's lower triangle, and last the gradient. */
struct slope {
    double loss, rows[TERMS][TERMS + 1];
};

static struct slope measure(const float *weights, const struct observations *observations,
                            struct outcomes outcomes)
{
    struct slope slope = {0};
    double unseen = outcomes.unseen, usual_ridge = outcomes.in_bursts ? RIDGE_IN_BURSTS : RIDGE;
    for (int i = 0; i < TERMS; i++) {
        double ridge = i == TERM_ONE ? RIDGE_OF_ONE : usual_ridge;
        double away = weights[i] - (i == TERM_ESTIMATE ? 1.0 : 0.0);
        slope.loss += ridge * away * away / 2;
        slope.rows[i][i] = ridge;
        slope.rows[i][TERMS] = ridge * away;
    }
    for (size_t at = 0; at < observations->count; at++) {
        const struct observation *seen = &observations->items[at];
        double log_odds = regression_log_odds(weights, seen->terms);
        double chance = 1 / (1 + exp(-MIN(MAX(log_odds, -30), 30)));
        double rate = chance / (1 + unseen * chance), growth = (1 - chance) / (1 + unseen * chance);
        double gradient = (rate - seen->came_true) * growth / (1 - rate);
        double curvature = rate * growth * growth / (1 - rate);
        slope.loss -= log(seen->came_true ? rate : 1 - rate);
        for (int i = 0; i < TERMS; i++) {
            slope.rows[i][TERMS] += gradient * seen->terms[i];
            for (int j = 0; j <= i; j++)
                slope.rows[i][j] += curvature * seen->terms[i] * seen->terms[j];
        }
    }
    return slope;
}

/* The matrix is positive definite, so elimination needs no pivoting. */
static void solve(struct slope slope, double step[TERMS])
{
    for (int i = 0; i < TERMS; i++)
        for (int j = 0; j < i; j++)
            slope.rows[j][i] = slope.rows[i][j];
    for (int i = 0; i < TERMS; i++)
        for (int other = 0; other < TERMS; other++) {
            double factor = other == i ? 0 : slope.rows[other][i] / slope.rows[i][i];
            for (int j = i; j <= TERMS; j++)
                slope.rows[other][j] -= factor * slope.rows[i][j];
        }
    for (int i = 0; i < TERMS; i++)
        step[i] = slope.rows[i][TERMS] / slope.rows[i][i];
}

/* Returns how far the loss fell. */
static double descend(float weights[TERMS], struct slope *slope,
                      const struct observations *observations, struct outcomes outcomes)
{
    double step[TERMS];
    solve(*slope, step);
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        float tried[TERMS];
        for (int i = 0; i < TERMS; i++)
            tried[i] = (float)(weights[i] - ldexp(step[i], -halvings));
        struct slope next = measure(tried, observations, outcomes);
        double gain = slope->loss - next.loss;
        if (gain >= 0) {
            for (int i = 0; i < TERMS; i++)
                weights[i] = tried[i];
            *slope = next;
            return gain;
        }
    }
    return 0;
}

void regression_fit(float weights[TERMS], const struct observations *observations,
                    struct outcomes outcomes)
{
    for (int i = 0; i < TERMS; i++)
        weights[i] = i == TERM_ESTIMATE ? 1 : 0;
    struct slope slope = measure(weights, observations, outcomes);
    for (int round = 0; round < MOST_ROUNDS; round++)
        if (descend(weights, &slope, observations, outcomes) < 0.01)
            break;
}

void regression_shift_to_sum(float *log_odds, int count, double sum)
{
    float low = -MOST_SHIFT, high = MOST_SHIFT;
    for (int round = 0; round < SHIFT_BISECTIONS; round++) {
        float shift = (low + high) / 2;
        double shifted = 0;
        for (int i = 0; i < count; i++)
            shifted += chance_of(log_odds[i] + shift);
        *(shifted > sum ? &high : &low) = shift;
    }
    for (int i = 0; i < count; i++)
        log_odds[i] += (low + high) / 2;
}
