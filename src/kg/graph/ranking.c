#include "kg/graph/ranking.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

#include "kg/memory.h"
#include "kg/pairs/log_softmax.h"

enum {
    LATEST_EDGES = 16384 /* so that a hub's cost is bounded */
};

/* No relation counts as rarer than this share of the mean frequency. */
static const float LEAST_FREQUENCY = 0.1f;
/* A pair that has had n edges comes to have about sqrt(1 + n / this) relations. */
static const float BUSY_EDGES = 4;

void ranking_free(struct ranking *ranking)
{
    for (enum graph_view view = VIEW_TRAIN; view < VIEW_COUNT; view++)
        counter_free(&ranking->counters[view]);
}

void ranking_record(const struct ranking *ranking, json_object *settings)
{
    json_set_real(settings, "counts-share", ranking->counts_share);
    json_set_real(settings, "rare-weight", ranking->rare_weight);
    json_set_flag(settings, "facts-recur", ranking->recur);
}

bool ranking_read(struct ranking *ranking, const json_object *settings)
{
    ranking->counts_share = json_real(settings, "counts-share");
    ranking->rare_weight = json_real(settings, "rare-weight");
    ranking->recur = json_flag(settings, "facts-recur");
    return ranking->counts_share >= 0 && ranking->counts_share <= 1 && ranking->rare_weight >= 0 &&
           ranking->rare_weight <= RANKING_MOST_RARE_WEIGHT;
}

static float busyness(const struct counter *counter, struct pair pair)
{
    if (!counter->recur)
        return 1;
    struct edges edges = edges_of_pair(counter->timeline, counter->past, pair);
    float outgoing = 0;
    for (int i = MAX(edges.count - LATEST_EDGES, 0); i < edges.count; i++)
        outgoing += edge_at(&edges, i)->kind < counter->timeline->relations ? 1 : 0;
    return sqrtf(1 + outgoing / BUSY_EDGES);
}

static void rank_pair(const struct ranking *ranking, const struct counter *counter,
                      struct pair pair, const float *counted, float *logits)
{
    int relations = counter->timeline->relations;
    float share = (float)ranking->counts_share, total = 0;
    float rare_weight = (float)ranking->rare_weight * busyness(counter, pair);
    for (int r = 0; r < relations; r++)
        total += counted[r];
    log_softmax_rows(logits, 1, relations);
    for (int r = 0; r < relations; r++) {
        float probability = (1 - share) * expf(logits[r]) + share * counted[r] / total;
        float frequency = counter->frequencies[r] * (float)relations + LEAST_FREQUENCY;
        logits[r] = logf(probability * (1 + rare_weight / frequency) + FLT_MIN);
    }
}

int ranking_apply(struct ranking *ranking, const struct timeline *timeline, enum graph_view view,
                  const struct pair *pairs, size_t count, float *logits, struct error *error)
{
    if (ranking->counts_share == 0 && ranking->rare_weight == 0)
        return 0;
    struct counter *counter = &ranking->counters[view];
    if (!counter->frequencies) {
        *counter = (struct counter){.timeline = timeline,
                                    .past = timeline_view(timeline, view),
                                    .recur = ranking->recur,
                                    .most_edges = LATEST_EDGES};
        if (counter_start(counter, error) < 0)
            return -1;
    }
    size_t relations = timeline->relations;
    AUTO_FREE float *counted = NEW(float, count *relations, error);
    if (!counted ||
        baseline_weigh(counter, BASELINE_SHARE_PRODUCT, pairs, count, counted, error) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        rank_pair(ranking, counter, pairs[i], counted + i * relations, logits + i * relations);
    return 0;
}
