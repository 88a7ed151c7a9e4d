/*
 * All that is known of one pair, as features of each relation, and as the terms from which
 * regressions give its chances. There are two estimates for a hypothesis, each of them the chance
 * that the pair is related times something. One takes the perceptron's chance for the relation. The
 * other takes the number of new relations to expect, times the share that the model gives the
 * relation among those that the pair does not have.
 */
#ifndef EROS_KG_DISCOVER_READING_H
#define EROS_KG_DISCOVER_READING_H

#include "kg/discover/findings.h"
#include "kg/discover/perceptron.h"
#include "kg/discover/regression.h"

/* Nothing but floats. */
struct calibration {
    float pair[TERMS], new_fact[TERMS], known_fact[TERMS];
};

/* Zeroed, it is empty. */
struct reading {
    const struct structure *structure;
    struct finding pair;
    bool linked;
    bool *has_kind;
    float *recent_edges;                       /* by kind, the old ones counting less */
    struct implication *implied;               /* by relation */
    struct kind_count *of_subject, *of_object; /* by kind */
    float *counted; /* each relation's log-probability among the new ones, by those counts */

    const struct perceptron *perceptron;
    struct outlook outlook;
    const float *scores; /* log-probabilities by the model, or else `counted` */
    bool by_model;
    float log_related, log_new; /* the latter is the model's, that a relation is new */
};

int reading_start(struct reading *reading, const struct structure *structure, struct error *error);
void reading_free(struct reading *reading);

/* Fills the first group of fields. */
void reading_count(struct reading *reading, const struct finding *pair);
/* Then, the second. `scores` is kept. It is NULL if no model knows both entities. */
void reading_weigh(struct reading *reading, const struct perceptron *perceptron,
                   const struct outlook *outlook, const float *scores);

/* These need only reading_count. The first is the log of the wanted relations' counted share. */
float reading_wanted_share(const struct reading *reading, const bool *wanted);
void reading_features(const struct reading *reading, int relation,
                      float features[RELATION_FEATURES]);

void reading_pair_terms(const struct reading *reading, float terms[TERMS]);
void reading_terms(const struct reading *reading, int relation, float terms[TERMS]);

#endif
