#include "kg/graph/counts.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "kg/memory.h"

/* Evidence reads only the latest of what is known, so that a hub costs no more than others. */
enum {
    LATEST_TRIPLES = 32768,
    LATEST_EDGES = 256,
};

/* A recent edge's weight halves over this share of the training triples. */
static const float HALF_LIFE = 0.1f;
/* Counts are smoothed with this many edges, spread over the relations by their frequency. */
static const float SMOOTHING = 30;
/* Keeps evidence near 1 in size. */
static const float EVIDENCE_SCALE = 0.25f;

/*
 * In the mixed baseline, what all of an entity's edges weigh beside one edge of the pair, and how
 * many edges smooth them. Both did best on ICEWS14's validation split.
 */
static const float ENTITY_WEIGHT = 4, ENTITY_SMOOTHING = 10;

const char *const baseline_names[BASELINE_COUNT] = {"frequency", "pair_history", "mixed_counts"};

static void find_frequencies(const struct timeline *timeline, struct past past, int limit,
                             float *frequencies)
{
    int seen = 0;
    for (int r = 0; r < timeline->relations; r++)
        frequencies[r] = 1;
    for (int32_t at = past.known.end - 1; at >= past.known.first && seen < limit; at--) {
        if (at >= past.hidden.first && at < past.hidden.end) {
            at = past.hidden.first;
            continue;
        }
        frequencies[timeline->triples[at].relation]++;
        seen++;
    }
    for (int r = 0; r < timeline->relations; r++)
        frequencies[r] /= (float)(seen + timeline->relations);
}

static void count_kinds(struct edges edges, int limit, float *counts)
{
    for (int i = MAX(edges.count - limit, 0); i < edges.count; i++)
        counts[edge_at(&edges, i)->kind]++;
}

static void count_recent_kinds(const struct timeline *timeline, struct edges edges, int32_t now,
                               float *counts)
{
    float fading = 1 / (HALF_LIFE * (float)timeline->ends[SPLIT_TRAIN]);
    for (int i = MAX(edges.count - LATEST_EDGES, 0); i < edges.count; i++) {
        const struct edge *edge = edge_at(&edges, i);
        counts[edge->kind] += exp2f((float)(edge->position - now) * fading);
    }
}

/*
 * Adds a row with the logarithm of how much more often than usual each relation occurs, but for a
 * constant. It clears the counts.
 */
static void add_weighed_counts(struct sparse_matrix *rows, float *counts, const float *frequencies,
                               int relations)
{
    int32_t end = rows->starts[rows->rows];
    for (int r = 0; r < relations; r++) {
        if (counts[r] == 0)
            continue;
        float weight = EVIDENCE_SCALE * logf(1 + counts[r] / (SMOOTHING * frequencies[r]));
        rows->entries[end++] = (struct sparse_entry){r, weight};
        counts[r] = 0;
    }
    rows->starts[++rows->rows] = end;
}

static float *counts_of(const struct timeline *timeline, float *scratch, enum evidence kind)
{
    return scratch + (size_t)(kind - EVIDENCE_PAIR) * timeline->relations;
}

static void count_for_pair(const struct timeline *timeline, struct past past, struct pair pair,
                           float *scratch, struct pair_evidence *evidence)
{
    struct edges shared = edges_of_pair(timeline, past, pair);
    count_kinds(shared, LATEST_EDGES, counts_of(timeline, scratch, EVIDENCE_PAIR));
    if (timeline_has_times(timeline))
        count_recent_kinds(timeline, shared, past.known.end,
                           counts_of(timeline, scratch, EVIDENCE_RECENT_PAIR));
    count_kinds(edges_of_entity(timeline, past, pair.subject), LATEST_EDGES,
                counts_of(timeline, scratch, EVIDENCE_SUBJECT));
    count_kinds(edges_of_entity(timeline, past, pair.object), LATEST_EDGES,
                counts_of(timeline, scratch, EVIDENCE_OBJECT));
    for (enum evidence kind = EVIDENCE_PAIR; kind < EVIDENCE_COUNT; kind++)
        add_weighed_counts(&evidence->rows, counts_of(timeline, scratch, kind),
                           evidence->frequencies, timeline->relations);
}

/* An outgoing row and its incoming one count the same edges between them. */
size_t counts_most_evidence(int relations)
{
    return SPARSE_EVIDENCE / 2 * MIN(2 * (size_t)relations, LATEST_EDGES);
}

void counts_give_evidence(const struct timeline *timeline, struct past past,
                          const struct pair *pairs, int count, float *scratch,
                          struct pair_evidence *evidence)
{
    float *frequencies = evidence->frequencies;
    find_frequencies(timeline, past, LATEST_TRIPLES, frequencies);
    evidence->rows.rows = 0;
    for (int i = 0; i < count; i++)
        count_for_pair(timeline, past, pairs[i], scratch, evidence);
    for (int r = 0; r < timeline->relations; r++)
        frequencies[r] = EVIDENCE_SCALE * logf(frequencies[r] * (float)timeline->relations);
}

/* Each relation's weighted share of the edges in one direction. It overwrites `counts`. */
static const float *find_shares(struct edges edges, bool incoming, int relations,
                                const float *frequencies, float *counts)
{
    memset(counts, 0, 2 * sizeof *counts * relations);
    count_kinds(edges, INT32_MAX, counts);
    float *chosen = counts + (incoming ? relations : 0), total = ENTITY_SMOOTHING;
    for (int r = 0; r < relations; r++)
        total += chosen[r];
    for (int r = 0; r < relations; r++)
        chosen[r] = ENTITY_WEIGHT * (chosen[r] + ENTITY_SMOOTHING * frequencies[r]) / total;
    return chosen;
}

struct mention {
    int32_t entity, pair;
};

static int compare_entities(const void *left, const void *right)
{
    return ((const struct mention *)left)->entity - ((const struct mention *)right)->entity;
}

/* Takes the pairs entity by entity, so that a hub's edges are counted once. */
static int add_shares(const struct timeline *timeline, struct past past, const struct pairs *pairs,
                      bool of_objects, const float *frequencies, float *scores, struct error *error)
{
    int relations = timeline->relations;
    AUTO_FREE struct mention *mentions = NEW(struct mention, pairs->count, error);
    AUTO_FREE float *counts = NEW(float, 2 * (size_t)relations, error);
    if (!mentions || !counts)
        return -1;
    for (size_t i = 0; i < pairs->count; i++)
        mentions[i] = (struct mention){
            of_objects ? pairs->items[i].object : pairs->items[i].subject, (int32_t)i};
    qsort(mentions, pairs->count, sizeof *mentions, compare_entities);
    const float *shares = NULL;
    for (const struct mention *at = mentions; at < mentions + pairs->count; at++) {
        if (!shares || at->entity != at[-1].entity)
            shares = find_shares(edges_of_entity(timeline, past, at->entity), of_objects, relations,
                                 frequencies, counts);
        for (int r = 0; r < relations; r++)
            scores[(size_t)at->pair * relations + r] += shares[r];
    }
    return 0;
}

int counts_score(const struct timeline *timeline, struct past past, enum baseline baseline,
                 const struct pairs *pairs, float *scores, struct error *error)
{
    int relations = timeline->relations;
    AUTO_FREE float *frequencies = NEW(float, relations, error);
    AUTO_FREE float *counts = NEW(float, 2 * (size_t)relations, error);
    if (!frequencies || !counts)
        return -1;
    find_frequencies(timeline, past, 1 << 24 /* as far as a float counts */, frequencies);
    for (size_t i = 0; i < pairs->count; i++) {
        memset(counts, 0, 2 * sizeof *counts * relations);
        if (baseline != BASELINE_FREQUENCY)
            count_kinds(edges_of_pair(timeline, past, pairs->items[i]), INT32_MAX, counts);
        for (int r = 0; r < relations; r++)
            scores[i * relations + r] = counts[r] + frequencies[r];
    }
    if (baseline != BASELINE_MIXED)
        return 0;
    if (add_shares(timeline, past, pairs, false, frequencies, scores, error) < 0)
        return -1;
    return add_shares(timeline, past, pairs, true, frequencies, scores, error);
}
