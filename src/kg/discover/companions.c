#include "kg/discover/companions.h"

#include <sys/param.h>

#include "kg/memory.h"

/* What is taken to have been seen besides, so that a rare kind or an old edge says little. */
static const float LONE_PAIRS = 5, USUAL_WEIGHT = 2, USUAL_EDGES = 0.1f;

int companions_start(struct companions *companions, int relations, struct error *error)
{
    size_t kinds = 2 * (size_t)relations;
    *companions = (struct companions){.relations = relations};
    if (relations > COMPANIONS_MOST_RELATIONS)
        return 0;
    if (!(companions->together = NEW(struct companion_count, relations * kinds, error)) ||
        !(companions->totals = NEW(struct companion_count, kinds, error)))
        return -1;
    return 0;
}

void companions_free(struct companions *companions)
{
    free(companions->together);
    free(companions->totals);
    *companions = (struct companions){0};
}

static struct companion_count *row_of(const struct companions *companions, int32_t kind)
{
    return companions->together + (size_t)kind * companions->relations;
}

void companions_add(struct companions *companions, const int32_t *kinds, int count)
{
    for (int i = 0; companions->together && i < count; i++) {
        struct companion_count *row = row_of(companions, kinds[i]),
                               *total = &companions->totals[kinds[i]];
        total->pairs++;
        for (int j = 0; j < count; j++) {
            if (j == i || kinds[j] >= companions->relations)
                continue;
            row[kinds[j]].pairs++;
            row[kinds[j]].weight += 1 / (float)count;
            total->weight += 1 / (float)count;
        }
    }
}

void companions_imply(const struct companions *companions, const float *edges,
                      const float *frequencies, struct implication *implications)
{
    int relations = companions->relations;
    float all_edges = USUAL_EDGES, usual = USUAL_EDGES;
    for (int relation = 0; relation < relations; relation++)
        implications[relation] = (struct implication){0};
    for (int32_t kind = 0; companions->together && kind < 2 * relations; kind++) {
        if (edges[kind] == 0)
            continue;
        const struct companion_count *row = row_of(companions, kind);
        float per_pair = 1 / (companions->totals[kind].pairs + LONE_PAIRS);
        float per_weight = edges[kind] / (companions->totals[kind].weight + USUAL_WEIGHT);
        all_edges += edges[kind];
        usual += USUAL_WEIGHT * per_weight;
        for (int relation = 0; relation < relations; relation++) {
            struct implication *implied = &implications[relation];
            implied->surest = MAX(implied->surest, row[relation].pairs * per_pair);
            implied->lift += row[relation].weight * per_weight;
        }
    }
    for (int relation = 0; relation < relations; relation++)
        implications[relation].lift =
            (implications[relation].lift / frequencies[relation] + usual) / all_edges;
}
