#include "kg/graph/counts.h"

#include <math.h>
#include <sys/param.h>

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

void counts_find_frequencies(const struct timeline *timeline, struct past past, int limit,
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

void counts_add_kinds(struct edges edges, int limit, float *counts)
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
    counts_add_kinds(shared, LATEST_EDGES, counts_of(timeline, scratch, EVIDENCE_PAIR));
    if (timeline_has_times(timeline))
        count_recent_kinds(timeline, shared, past.known.end,
                           counts_of(timeline, scratch, EVIDENCE_RECENT_PAIR));
    counts_add_kinds(edges_of_entity(timeline, past, pair.subject), LATEST_EDGES,
                     counts_of(timeline, scratch, EVIDENCE_SUBJECT));
    counts_add_kinds(edges_of_entity(timeline, past, pair.object), LATEST_EDGES,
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
    counts_find_frequencies(timeline, past, LATEST_TRIPLES, frequencies);
    evidence->rows.rows = 0;
    for (int i = 0; i < count; i++)
        count_for_pair(timeline, past, pairs[i], scratch, evidence);
    for (int r = 0; r < timeline->relations; r++)
        frequencies[r] = EVIDENCE_SCALE * logf(frequencies[r] * (float)timeline->relations);
}
