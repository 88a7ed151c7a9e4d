#include "kg/graph/timeline.h"

#include <string.h>
#include <sys/param.h>

#include "kg/holdout.h"
#include "kg/known.h"
#include "kg/memory.h"
#include "kg/random.h"

bool dataset_is_in_time_order(const struct dataset *dataset)
{
    int32_t latest = INT32_MIN;
    for (enum split split = SPLIT_TRAIN; split < SPLIT_COUNT; split++) {
        int32_t earliest = INT32_MAX, before = latest;
        for (size_t i = 0; i < dataset->splits[split].count; i++) {
            earliest = MIN(earliest, dataset->splits[split].items[i].time);
            latest = MAX(latest, dataset->splits[split].items[i].time);
        }
        if (earliest < before || (split == SPLIT_TRAIN && earliest == latest))
            return false;
    }
    return true;
}

/* Triples of one time are shuffled, so that the latest few of them are a fair sample. */
static void order_split(struct triple *triples, size_t count)
{
    struct random random = random_stream(0, "timeline", 0);
    qsort(triples, count, sizeof *triples, triple_compare);
    for (size_t i = 0, first = 0; i < count; i++) {
        first = triples[i].time == triples[first].time ? first : i;
        size_t other = first + random_below(&random, i - first + 1);
        struct triple moved = triples[other];
        triples[other] = triples[i];
        triples[i] = moved;
    }
}

static int find_facts(struct known *known, struct triples triples, struct error *error)
{
    int32_t entities = 0;
    for (size_t i = 0; i < triples.count; i++)
        entities = MAX(entities, triples.items[i].subject + 1);
    return known_of_triples(known, triples.items, triples.count, entities, error);
}

static int set_times_aside(struct timeline *timeline, const struct dataset *dataset,
                           struct error *error)
{
    AUTO(known_free) struct known known = {0};
    if (dataset->time_form != TIME_NONE && find_facts(&known, dataset->all, error) < 0)
        return -1;
    timeline->recurred = known.recur;
    for (size_t i = 0; i < dataset->all.count; i++)
        timeline->triples[i].time = 0;
    return 0;
}

/*
 * If validation never has a pair whose way back is in training, neither may the stretches that
 * training hides, or the network would learn to lean on the way back. So the two go side by side.
 */
static int keep_directions_together(struct timeline *timeline, struct error *error)
{
    struct triples train = {timeline->triples, timeline->ends[SPLIT_TRAIN]};
    AUTO(known_free) struct known known = {0};
    if (find_facts(&known, train, error) < 0)
        return -1;
    for (int32_t at = timeline->ends[SPLIT_TRAIN]; at < timeline->ends[SPLIT_VALID]; at++) {
        struct triple held_out = timeline->triples[at];
        size_t ways_back;
        known_of_pair(&known, held_out.object, held_out.subject, &ways_back);
        if (ways_back > 0 && held_out.subject != held_out.object)
            return 0;
    }
    for (size_t i = 0; i < train.count; i++)
        train.items[i].time = (int32_t)i;
    holdout_join_directions(&train);
    for (size_t i = 0; i < train.count; i++)
        train.items[i].time = 0;
    return 0;
}

int timeline_order(struct timeline *timeline, const struct dataset *dataset, struct error *error)
{
    if (!(timeline->triples = NEW(struct triple, dataset->all.count, error)))
        return -1;
    memcpy(timeline->triples, dataset->all.items, dataset->all.count * sizeof(struct triple));
    if (!dataset_is_in_time_order(dataset) && set_times_aside(timeline, dataset, error) < 0)
        return -1;
    size_t first = 0;
    for (enum split split = SPLIT_TRAIN; split < SPLIT_COUNT; split++) {
        order_split(timeline->triples + first, dataset->splits[split].count);
        first += dataset->splits[split].count;
        timeline->ends[split] = (int32_t)first;
    }
    return timeline_has_times(timeline) ? 0 : keep_directions_together(timeline, error);
}

static void list_by_position(struct timeline *timeline, size_t *next)
{
    for (int32_t position = 0; position < timeline->ends[SPLIT_TEST]; position++) {
        struct triple triple = timeline->triples[position];
        timeline->by_position[next[triple.subject]++] =
            (struct edge){triple.object, position, triple.relation};
        timeline->by_position[next[triple.object]++] =
            (struct edge){triple.subject, position, triple.relation + timeline->relations};
    }
}

/* Handing each edge to its partner, entity by entity, leaves every list sorted. */
static void list_by_partner(struct timeline *timeline, size_t *next)
{
    int relations = timeline->relations;
    for (int32_t entity = 0; entity < timeline->entities; entity++)
        for (size_t at = timeline->starts[entity]; at < timeline->starts[entity + 1]; at++) {
            struct edge edge = timeline->by_position[at];
            timeline->by_partner[next[edge.partner]++] =
                (struct edge){entity, edge.position, (edge.kind + relations) % (2 * relations)};
        }
}

int timeline_index(struct timeline *timeline, int entities, int relations, struct error *error)
{
    size_t count = timeline->ends[SPLIT_TEST];
    AUTO_FREE size_t *next = NEW(size_t, entities, error);
    timeline->entities = entities;
    timeline->relations = relations;
    timeline->starts = NEW(size_t, entities + 1, error);
    timeline->by_position = NEW(struct edge, 2 * count, error);
    timeline->by_partner = NEW(struct edge, 2 * count, error);
    if (!next || !timeline->starts || !timeline->by_position || !timeline->by_partner)
        return -1;
    for (size_t i = 0; i < count; i++) {
        timeline->starts[timeline->triples[i].subject + 1]++;
        timeline->starts[timeline->triples[i].object + 1]++;
    }
    for (int entity = 0; entity < entities; entity++)
        timeline->starts[entity + 1] += timeline->starts[entity];
    list_by_position(timeline, memcpy(next, timeline->starts, entities * sizeof *next));
    list_by_partner(timeline, memcpy(next, timeline->starts, entities * sizeof *next));
    return 0;
}

void timeline_free(struct timeline *timeline)
{
    free(timeline->triples);
    free(timeline->starts);
    free(timeline->by_position);
    free(timeline->by_partner);
    *timeline = (struct timeline){0};
}

bool timeline_has_times(const struct timeline *timeline)
{
    return timeline->triples[0].time != timeline->triples[timeline->ends[SPLIT_TRAIN] - 1].time;
}

static int32_t count_before_time(const struct timeline *timeline, int32_t end, int64_t time)
{
    int32_t first = 0;
    while (first < end) {
        int32_t middle = first + (end - first) / 2;
        if (timeline->triples[middle].time < time)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

struct stretch timeline_moment(const struct timeline *timeline, int32_t position)
{
    int64_t time = timeline->triples[position].time;
    if (!timeline_has_times(timeline))
        return (struct stretch){position, position + 1};
    return (struct stretch){count_before_time(timeline, position, time),
                            count_before_time(timeline, timeline->ends[SPLIT_TRAIN], time + 1)};
}

struct past timeline_view(const struct timeline *timeline, enum graph_view view)
{
    if (view != VIEW_TRAIN)
        return (struct past){.known.end = timeline->ends[view - VIEW_VALID]};
    int32_t count = timeline->ends[SPLIT_TRAIN];
    struct stretch moment = timeline_moment(timeline, count - 1 - (count - 1) / 4);
    return (struct past){.known.end = moment.first || count == 1 ? moment.first : moment.end};
}

int graph_lessons(const struct dataset *dataset, struct triples *lessons, struct error *error)
{
    struct timeline timeline = {0};
    if (timeline_order(&timeline, dataset, error) < 0) {
        timeline_free(&timeline);
        return -1;
    }
    int32_t first = timeline_view(&timeline, VIEW_TRAIN).known.end;
    *lessons = (struct triples){timeline.triples, timeline.ends[SPLIT_TRAIN] - first};
    memmove(lessons->items, lessons->items + first, lessons->count * sizeof *lessons->items);
    return 0;
}

/* Slices are measured in triples, so that the unit of time does not matter, but hold whole times.
 */
struct past timeline_slice(const struct timeline *timeline, struct past past, int slice, int slices)
{
    int32_t length = MAX(timeline->ends[SPLIT_TRAIN] >> slices, 1), first = past.known.end;
    for (int i = 0; i <= slice; i++, length *= 2) {
        past.known.end = first;
        first = i == slices - 1 || first <= length ? 0 : first - length;
        first = count_before_time(timeline, first, timeline->triples[first].time);
    }
    past.known.first = first;
    return past;
}

static int count_before_position(const struct edge *edges, int count, int32_t position)
{
    if (count == 0 || edges[count - 1].position < position)
        return count;
    int first = 0;
    for (; position > 0 && count > 1; count -= count / 2)
        first += edges[first + count / 2].position < position ? count / 2 : 0;
    return first + (edges[first].position < position);
}

static size_t count_before_partner(const struct edge *edges, size_t count, int32_t partner)
{
    size_t first = 0;
    for (; count > 1; count -= count / 2)
        first += edges[first + count / 2].partner < partner ? count / 2 : 0;
    return first + (count > 0 && edges[first].partner < partner);
}

static struct edges known_edges(const struct edge *all, size_t count, struct past past)
{
    int end = count_before_position(all, (int)count, past.known.end);
    int first = count_before_position(all, end, past.known.first);
    struct edges edges = {.first = all + first, .count = end - first};
    edges.gap_at = count_before_position(edges.first, edges.count, past.hidden.first);
    edges.gap_size =
        count_before_position(edges.first, edges.count, past.hidden.end) - edges.gap_at;
    edges.count -= edges.gap_size;
    return edges;
}

struct edges edges_of_entity(const struct timeline *timeline, struct past past, int32_t entity)
{
    size_t first = timeline->starts[entity];
    return known_edges(timeline->by_position + first, timeline->starts[entity + 1] - first, past);
}

struct edges edges_of_pair(const struct timeline *timeline, struct past past, struct pair pair)
{
    const struct edge *all = timeline->by_partner + timeline->starts[pair.subject];
    size_t count = timeline->starts[pair.subject + 1] - timeline->starts[pair.subject];
    size_t first = count_before_partner(all, count, pair.object);
    return known_edges(all + first, count_before_partner(all, count, pair.object + 1) - first,
                       past);
}
