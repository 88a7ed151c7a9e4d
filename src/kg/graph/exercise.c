#include "kg/graph/exercise.h"

#include <sys/param.h>

enum {
    MOST_TRIES = 32,
    MOST_EDGES = EXERCISE_MOST_TARGETS - 1,
};

struct exercise exercise_draw(const struct timeline *timeline, struct random *random)
{
    int32_t count = timeline->ends[SPLIT_TRAIN];
    int32_t held_out = timeline->ends[SPLIT_VALID] - count;
    int32_t length = MAX(MIN(held_out ? held_out : count / 8, count / 4), 1);
    if (!timeline_has_times(timeline)) {
        int32_t first = (int32_t)random_below(random, count + length - 1) - length + 1;
        struct stretch future = {MAX(first, 0), MIN(first + length, count)};
        return (struct exercise){{{0, count}, future}, future};
    }
    /* The earliest triples have too little past to be like those that will be asked about. */
    int32_t earliest = count / 8, latest = count - 1 - length / 2;
    struct stretch moment =
        timeline_moment(timeline, earliest + (int32_t)random_below(random, latest - earliest + 1));
    int32_t cut = moment.first ? moment.first : moment.end;
    int32_t end = timeline_moment(timeline, MIN(cut + length, count) - 1).end;
    return (struct exercise){{.known = {0, cut}}, {cut, end}};
}

/* The position of the pair's first triple in these edges, or -1. */
static int32_t first_outgoing(const struct edges *edges, int relations)
{
    for (int i = 0; i < edges->count; i++)
        if (edge_at(edges, i)->kind < relations)
            return edge_at(edges, i)->position;
    return -1;
}

static void share_targets(const struct edges *edges, int32_t drawn, int relations, float *targets)
{
    float distinct = targets[drawn] = 1;
    for (int i = 0; i < edges->count; i++) {
        int32_t kind = edge_at(edges, i)->kind;
        if (kind < relations && targets[kind] == 0) {
            targets[kind] = 1;
            distinct++;
        }
    }
    for (int r = 0; r < relations; r++)
        targets[r] /= distinct;
}

/* Keeping a triple only if it is its pair's first makes all pairs equally likely, as in a test. */
struct pair exercise_draw_pair(const struct timeline *timeline, const struct exercise *exercise,
                               struct random *random, float *targets)
{
    struct stretch future = exercise->future;
    for (int tries = 1;; tries++) {
        int32_t position = future.first + (int32_t)random_below(random, future.end - future.first);
        struct pair pair = {timeline->triples[position].subject,
                            timeline->triples[position].object};
        struct edges edges = edges_of_pair(timeline, (struct past){.known = future}, pair);
        edges.count = MIN(edges.count, MOST_EDGES);
        if (first_outgoing(&edges, timeline->relations) == position || tries == MOST_TRIES) {
            share_targets(&edges, timeline->triples[position].relation, timeline->relations,
                          targets);
            return pair;
        }
    }
}
