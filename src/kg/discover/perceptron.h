/*
 * The small network that says whether a pair will be related. It reads the pair's counted features,
 * and an embedding of each kind of edge that the pair had lately, since an intent to meet bodes
 * otherwise than a meeting. It also has its own opinion of each new relation: an embedding of the
 * relation, and counts that it weighs for each pair. It has one hidden layer and runs on the host,
 * since a pair takes about as long to count as to multiply.
 */
#ifndef EROS_KG_DISCOVER_PERCEPTRON_H
#define EROS_KG_DISCOVER_PERCEPTRON_H

#include "kg/discover/surroundings.h"

enum {
    PERCEPTRON_WIDTH = 48,
    RELATION_FEATURES = 12
};

enum output {
    OUTPUT_RELATED,   /* the log-odds that the subject gets an edge to the object */
    OUTPUT_RELATIONS, /* if so, the log of the number of distinct relations to expect */
    OUTPUT_NEW,       /* and of those that the pair does not have yet */
    OUTPUT_TRUSTS,    /* in each feature of a relation */
    OUTPUT_COUNT = OUTPUT_TRUSTS + RELATION_FEATURES
};

/* These two are nothing but floats. Each matrix ends in its bias. */
struct layers {
    float hidden[PAIR_FEATURES + 1][PERCEPTRON_WIDTH];
    float output[OUTPUT_COUNT][PERCEPTRON_WIDTH + 1];
};

struct relation_weights {
    float edges[2][KIND_STRENGTHS][PERCEPTRON_WIDTH]; /* outgoing, then incoming */
    float output[PERCEPTRON_WIDTH + 1];
};

/* Zeroed, it can be freed. */
struct perceptron {
    struct layers layers;
    struct relation_weights *by_relation;
    int relations;
};

/* All its weights are 0. */
int perceptron_start(struct perceptron *perceptron, int relations, struct error *error);
void perceptron_free(struct perceptron *perceptron);

struct outlook {
    float hidden[PERCEPTRON_WIDTH], outputs[OUTPUT_COUNT];
};

/* Fills `hidden`, and the outputs before `end`. */
void perceptron_apply(const struct perceptron *perceptron, const float features[PAIR_FEATURES],
                      const struct recent_kind *kinds, int kind_count, enum output end,
                      struct outlook *outlook);

/* The log-odds that the pair gets a new relation, if it is related. */
float perceptron_relation(const struct perceptron *perceptron, const struct outlook *outlook,
                          int relation, const float features[RELATION_FEATURES]);

/* What did not come true is sampled. An `offset` is minus the log of the share that was kept. */
struct relation_example {
    int32_t relation;
    float features[RELATION_FEATURES], offset;
    bool came_true;
};

struct pair_example {
    float features[PAIR_FEATURES], offset;
    float relations, new_relations; /* in the future; 0 for an unrelated pair */
    size_t first_kind, first_relation;
    int kind_count, relation_count;
};

struct examples {
    struct pair_example *pairs;
    struct recent_kind *kinds;
    struct relation_example *relations;
    size_t pair_count, kind_count, relation_count;
};

/* Overwrites the pairs' features. The result depends on nothing but the arguments. */
int perceptron_train(struct perceptron *perceptron, struct examples *examples, int most_steps,
                     struct error *error);

#endif
