/* Logistic regression over a few terms, by Fisher scoring. It turns scores into chances. */
#ifndef EROS_KG_DISCOVER_REGRESSION_H
#define EROS_KG_DISCOVER_REGRESSION_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "lib/base/error.h"

enum {
    TERMS = 16,
    /* The first two of every regression. Without observations, the estimate is the log-odds. */
    TERM_ONE = 0,
    TERM_ESTIMATE = 1
};

struct observation {
    float terms[TERMS];
    bool came_true;
};

/* Zeroed, it is empty. */
struct observations {
    struct observation *items;
    size_t count;
};

int observations_add(struct observations *observations, const struct observation *observation,
                     struct error *error);
void observations_free(struct observations *observations);

/* How the observed outcomes arose. */
struct outcomes {
    /*
     * How many true cases are counted as false for each one that is counted as true, as when the
     * test triples lie hidden beside those of validation. The chances are for having none.
     */
    double unseen;
    /* One event bears out many hypotheses, so they say less than their number would suggest. */
    bool in_bursts;
};

void regression_fit(float weights[TERMS], const struct observations *observations,
                    struct outcomes outcomes);

/* Adds to all the log-odds the one amount that makes their chances add up to `sum`. */
void regression_shift_to_sum(float *log_odds, int count, double sum);

static inline float regression_log_odds(const float weights[TERMS], const float terms[TERMS])
{
    float sum = 0;
    for (int i = 0; i < TERMS; i++)
        sum += weights[i] * terms[i];
    return sum;
}

static inline float chance_of(float log_odds)
{
    return 1 / (1 + expf(-log_odds));
}

static inline float log_chance_of(float log_odds)
{
    return fminf(log_odds, 0) - log1pf(expf(-fabsf(log_odds)));
}

#endif
