/*
 * One subject's surroundings: its partners, and what walks of two and three steps reach. They give
 * the objects worth asking about, and the features of the subject's pair with any object. Each
 * thread has its own.
 */
#ifndef EROS_KG_DISCOVER_SURROUNDINGS_H
#define EROS_KG_DISCOVER_SURROUNDINGS_H

#include "kg/discover/structure.h"

enum {
    PAIR_FEATURES = 2 * ENTITY_FEATURES + 3 * SPANS + 16,
    STEPS = 3,
    KIND_STRENGTHS = 2,
    MOST_RECENT_KINDS = 16
};

/* A kind of edge that a pair has, as strong as its latest edge is in a long and a short memory. */
struct recent_kind {
    int32_t kind;
    float strengths[KIND_STRENGTHS];
};

struct description {
    float features[PAIR_FEATURES];
    struct recent_kind kinds[MOST_RECENT_KINDS];
    int kind_count;
};

/* Which hypotheses are wanted. A NULL list allows all. */
struct narrowing {
    bool *relations, *subject_domains, *object_domains;
    bool unlinked; /* only pairs that have no edge yet */
};

bool narrowing_allows_object(const struct narrowing *narrowing, const struct structure *structure,
                             int32_t entity);

/* The objects that are allowed, the most active first. Zeroed, it is empty. */
struct object_order {
    const struct narrowing *narrowing;
    int32_t *entities;
    int count;
};

int object_order_make(struct object_order *order, const struct structure *structure,
                      const struct narrowing *narrowing, struct error *error);
void object_order_free(struct object_order *order);

struct reach {
    float by_steps[STEPS]; /* how much of a walk from the subject ends here */
    bool listed, proposed;
};

/* Zeroed, it is empty. */
struct surroundings {
    const struct structure *structure;
    int32_t subject;
    struct reach *reach;       /* by entity */
    int32_t *listed, *objects; /* the entities whose `reach` is not zero; those proposed */
    int listed_count, object_count;
    float *kind_triples, *domain_partners; /* the subject's */
    bool *has_kind;
    float *scores;
    int32_t *places;
};

int surroundings_start(struct surroundings *around, const struct structure *structure,
                       struct error *error);
void surroundings_free(struct surroundings *around);

void surroundings_move(struct surroundings *around, int32_t subject);

/*
 * Fills `objects`, once after each move: up to `each` of the nearest at one, two and three steps,
 * and as many of the most active.
 */
void surroundings_propose(struct surroundings *around, const struct object_order *order, int each);

void surroundings_describe(const struct surroundings *around, int32_t object,
                           struct description *description);

#endif
