/*
 * The small network that says whether a pair will be related, from its counted features. It has
 * one hidden layer and runs on the host, since a pair takes less arithmetic than counting.
 */
#ifndef EROS_KG_DISCOVER_PERCEPTRON_H
#define EROS_KG_DISCOVER_PERCEPTRON_H

#include "kg/discover/surroundings.h"

enum {
    PERCEPTRON_WIDTH = 32
};

enum outlook {
    OUTLOOK_RELATED,   /* the log-odds that the subject gets an edge to the object */
    OUTLOOK_RELATIONS, /* if so, the log of the number of distinct relations to expect */
    OUTLOOK_NEW,       /* and of those that the pair does not have yet */
    OUTLOOK_COUNT
};

/* Nothing but floats. The last row or column of each matrix is its bias. */
struct perceptron {
    float hidden[PAIR_FEATURES + 1][PERCEPTRON_WIDTH];
    float output[OUTLOOK_COUNT][PERCEPTRON_WIDTH + 1];
};

struct example {
    float features[PAIR_FEATURES];
    /* Unrelated pairs are sampled. This is minus the log of the share of its like that was kept. */
    float offset;
    float relations, new_relations; /* in the future; 0 for an unrelated pair */
};

void perceptron_apply(const struct perceptron *perceptron, const float features[PAIR_FEATURES],
                      float outlook[OUTLOOK_COUNT]);

/* Overwrites the examples' features. The result depends on nothing but the examples. */
void perceptron_train(struct perceptron *perceptron, struct example *examples, size_t count);

#endif
