/*
 * A graph's triples in the order in which they became known: by split, then by time. A triple's
 * place in that order is its position. The graph branch reads triples only through a `struct past`,
 * which is what keeps the future out of its inputs.
 */
#ifndef EROS_KG_GRAPH_TIMELINE_H
#define EROS_KG_GRAPH_TIMELINE_H

#include "kg/graph/scorer.h"

/* A triple as one of its two entities sees it. */
struct edge {
    int32_t partner, position;
    int32_t kind; /* the relation, plus the number of relations if the partner is the subject */
};

/* Zeroed, it is empty. */
struct timeline {
    struct triple *triples;
    int32_t ends[SPLIT_COUNT];
    bool recurred; /* whether facts did, if their times have been set aside */
    int entities, relations;
    size_t *starts; /* of each entity's edges, in both lists */
    struct edge *by_position, *by_partner;
};

/* The positions from `first` up to `end`. */
struct stretch {
    int32_t first, end;
};

/* The positions that are known: those in `known` but not in `hidden`. */
struct past {
    struct stretch known, hidden;
};

static inline bool past_has(struct past past, int32_t position)
{
    return position >= past.known.first && position < past.known.end &&
           (position < past.hidden.first || position >= past.hidden.end);
}

/* Edges by position, less a gap. Read them with edge_at(). */
struct edges {
    const struct edge *first;
    int count, gap_at, gap_size;
};

/* Times count only if training has two or more, and the splits follow one another in time. */
bool dataset_is_in_time_order(const struct dataset *dataset);

/* Fills `triples`, `ends` and `recurred`. */
int timeline_order(struct timeline *timeline, const struct dataset *dataset, struct error *error);
/* Fills the rest. */
int timeline_index(struct timeline *timeline, int entities, int relations, struct error *error);
void timeline_free(struct timeline *timeline);

bool timeline_has_times(const struct timeline *timeline);
/* The training positions that share their time with this one, or without times, just this one. */
struct stretch timeline_moment(const struct timeline *timeline, int32_t position);

struct past timeline_view(const struct timeline *timeline, enum graph_view view);
/* Slice 0 is the latest. Each is about twice as long as the one before, and the last has the rest.
 */
struct past timeline_slice(const struct timeline *timeline, struct past past, int slice,
                           int slices);

struct edges edges_of_entity(const struct timeline *timeline, struct past past, int32_t entity);
/* In both directions, as the subject sees them. */
struct edges edges_of_pair(const struct timeline *timeline, struct past past, struct pair pair);

static inline const struct edge *edge_at(const struct edges *edges, int index)
{
    return edges->first + index + (index < edges->gap_at ? 0 : edges->gap_size);
}

#endif
