/*
 * What counting the past says of every entity: how active it is and was, its closest partners, and
 * the kinds of edge that it has. It is made in one pass over the edges. All that is later asked of
 * a pair reads only these bounded lists, so a hub costs no more than any other entity.
 *
 * Ages are measured in triples, as a share of the horizon, so the unit of time does not matter.
 */
#ifndef EROS_KG_DISCOVER_STRUCTURE_H
#define EROS_KG_DISCOVER_STRUCTURE_H

#include "kg/discover/companions.h"
#include "kg/graph/timeline.h"

enum {
    SPANS = 4, /* an edge is counted for all time, and with three memories, each shorter */
    MOST_CLOSE = 128,
    CLOSEST = 48,
    ENTITY_FEATURES = 2 * SPANS + 4
};

struct entity_summary {
    float features[ENTITY_FEATURES];
    float activity;   /* its edges, the old ones counting less */
    float triples[2]; /* distinct ones: as subject, then as object */
    float recent[2];
    float profile_norm;
    int32_t partners;
};

struct close_partner {
    int32_t entity;
    float share; /* of the entity's activity */
};

struct kind_count {
    int32_t kind;
    float triples; /* distinct ones */
    float recent;  /* edges, the old ones counting less */
};

/* Zeroed, it is empty. */
struct structure {
    const struct timeline *timeline;
    const int32_t *domains; /* by entity */
    struct past past;
    int entities, relations, domain_count;
    float horizon; /* in triples; 0 without times */
    struct entity_summary *summaries;
    size_t *close_starts, *profile_starts;
    struct close_partner *close; /* the CLOSEST of them come first */
    struct kind_count *profiles;
    float *frequencies;   /* each relation's share of the distinct triples */
    float *symmetries;    /* the share of its triples that also hold the other way round */
    float *domain_shares; /* of the partners of all entities */
    struct companions companions;
};

/* `domains` may be NULL. It and the timeline are kept. */
int structure_count(struct structure *structure, const struct timeline *timeline,
                    const int32_t *domains, struct past past, struct error *error);
void structure_free(struct structure *structure);

/* How many training triples make the future of an exercise: about as many as validation has. */
int32_t structure_horizon(const struct timeline *timeline);

/* How many horizons ago; 0 without times. */
static inline float structure_age(const struct structure *structure, int32_t position)
{
    if (structure->horizon == 0)
        return 0;
    return (float)(structure->past.known.end - position) / structure->horizon;
}

/* What an edge of this age counts for, in a memory of this many horizons. */
static inline float faded(float age, float memory)
{
    float root = memory / (memory + age);
    return root * root;
}

static inline void add_to_spans(float spans[SPANS], float age)
{
    spans[0] += 1;
    spans[1] += faded(age, 4);
    spans[2] += faded(age, 1);
    spans[3] += faded(age, 0.2f);
}

static inline int32_t structure_domain(const struct structure *structure, int32_t entity)
{
    return structure->domains ? structure->domains[entity] : 0;
}

#endif
