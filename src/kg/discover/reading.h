/*
 * All that is known of one pair, as the terms from which regressions give its chances. The estimate
 * for a hypothesis is the chance that the pair is related, times the number of new relations to
 * expect then, times the relation's share among those that the pair does not have.
 */
#ifndef EROS_KG_DISCOVER_READING_H
#define EROS_KG_DISCOVER_READING_H

#include "kg/discover/findings.h"
#include "kg/discover/regression.h"

struct calibration {
    float pair[TERMS], new_fact[TERMS], known_fact[TERMS];
};

/* Zeroed, it is empty. */
struct reading {
    const struct structure *structure;
    struct finding pair;
    bool linked;
    bool *has_kind;
    float *kind_triples; /* the subject's outgoing ones, then the object's incoming ones */
    float *counted;      /* each relation's log-probability by those counts alone */
    const float *scores; /* and by the model, or else `counted` */
    bool by_model;
    float log_related, new_by_scores, new_by_counts; /* the last two are log-probabilities */
};

int reading_start(struct reading *reading, const struct structure *structure, struct error *error);
void reading_free(struct reading *reading);

/* `scores` is kept. It is NULL if no model knows both entities. */
void reading_take(struct reading *reading, const struct finding *pair, const float *scores);

/* The log of the probability, by counts, that a new relation is one of those wanted. */
float reading_wanted_share(const struct reading *reading, const bool *wanted);

void reading_pair_terms(const struct reading *reading, float terms[TERMS]);
void reading_terms(const struct reading *reading, int relation, float terms[TERMS]);

/* How symmetric the relation is, if the pair has it the other way round; else 0. */
float reading_mirror(const struct reading *reading, int relation);

/* The log of the chance that an outlook gives the pair of being related. */
float outlook_log_related(const float outlook[OUTLOOK_COUNT]);

#endif
