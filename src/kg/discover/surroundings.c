#include "kg/discover/surroundings.h"

#include <math.h>
#include <sys/param.h>

#include "kg/best.h"
#include "kg/memory.h"

enum {
    SECOND_STEPS = 12, /* entities at two steps that a walk goes on from */
    MOST_PAIR_EDGES = 256
};

bool narrowing_allows_object(const struct narrowing *narrowing, const struct structure *structure,
                             int32_t entity)
{
    return !narrowing->object_domains ||
           narrowing->object_domains[structure_domain(structure, entity)];
}

/* Its activity, as far as that is in being the object of a wanted relation. */
static float appeal(const struct structure *structure, const bool *wanted, int32_t entity)
{
    const struct entity_summary *summary = &structure->summaries[entity];
    float triples = 0.1f;
    for (size_t at = structure->profile_starts[entity]; at < structure->profile_starts[entity + 1];
         at++) {
        int relation = structure->profiles[at].kind - structure->relations;
        if (relation >= 0 && (!wanted || wanted[relation]))
            triples += structure->profiles[at].triples;
    }
    return summary->activity * triples / (1 + summary->triples[0] + summary->triples[1]);
}

int object_order_make(struct object_order *order, const struct structure *structure,
                      const struct narrowing *narrowing, struct error *error)
{
    *order = (struct object_order){.narrowing = narrowing};
    AUTO_FREE float *scores = NEW(float, structure->entities, error);
    if (!scores || !(order->entities = NEW(int32_t, structure->entities, error)))
        return -1;
    for (int32_t entity = 0; entity < structure->entities; entity++) {
        /* An entity without a past is known only from the future. */
        bool allowed = structure->summaries[entity].partners &&
                       narrowing_allows_object(narrowing, structure, entity);
        scores[entity] = allowed ? appeal(structure, narrowing->relations, entity) : -1;
        order->count += allowed;
    }
    best_scores(scores, structure->entities, order->entities, order->count);
    return 0;
}

void object_order_free(struct object_order *order)
{
    free(order->entities);
    *order = (struct object_order){0};
}

int surroundings_start(struct surroundings *around, const struct structure *structure,
                       struct error *error)
{
    size_t entities = structure->entities, kinds = 2 * (size_t)structure->relations;
    *around = (struct surroundings){.structure = structure, .subject = -1};
    if (!(around->reach = NEW(struct reach, entities, error)) ||
        !(around->listed = NEW(int32_t, entities, error)) ||
        !(around->objects = NEW(int32_t, entities, error)) ||
        !(around->kind_triples = NEW(float, kinds, error)) ||
        !(around->domain_partners = NEW(float, structure->domain_count, error)) ||
        !(around->has_kind = NEW(bool, kinds, error)) ||
        !(around->scores = NEW(float, entities, error)) ||
        !(around->places = NEW(int32_t, entities, error)))
        return -1;
    return 0;
}

void surroundings_free(struct surroundings *around)
{
    free(around->reach);
    free(around->listed);
    free(around->objects);
    free(around->kind_triples);
    free(around->domain_partners);
    free(around->has_kind);
    free(around->scores);
    free(around->places);
    *around = (struct surroundings){0};
}

static struct reach *reach_of(struct surroundings *around, int32_t entity)
{
    struct reach *reach = &around->reach[entity];
    if (!reach->listed)
        around->listed[around->listed_count++] = entity;
    reach->listed = true;
    return reach;
}

static void forget_subject(struct surroundings *around)
{
    const struct structure *structure = around->structure;
    for (int i = 0; i < around->listed_count; i++)
        around->reach[around->listed[i]] = (struct reach){0};
    around->listed_count = around->object_count = 0;
    if (around->subject < 0)
        return;
    for (size_t at = structure->profile_starts[around->subject];
         at < structure->profile_starts[around->subject + 1]; at++)
        around->kind_triples[structure->profiles[at].kind] = 0;
    for (size_t at = structure->close_starts[around->subject];
         at < structure->close_starts[around->subject + 1]; at++)
        around->domain_partners[structure_domain(structure, structure->close[at].entity)] = 0;
}

static void walk_on(struct surroundings *around, int32_t from, int step, float weight)
{
    const struct structure *structure = around->structure;
    for (size_t at = structure->close_starts[from]; at < structure->close_starts[from + 1]; at++)
        if (structure->close[at].entity != around->subject)
            reach_of(around, structure->close[at].entity)->by_steps[step] +=
                weight * structure->close[at].share;
}

void surroundings_move(struct surroundings *around, int32_t subject)
{
    const struct structure *structure = around->structure;
    forget_subject(around);
    around->subject = subject;
    for (size_t at = structure->profile_starts[subject];
         at < structure->profile_starts[subject + 1]; at++)
        around->kind_triples[structure->profiles[at].kind] = structure->profiles[at].triples;

    struct edges edges = edges_of_entity(structure->timeline, structure->past, subject);
    for (int i = 0; i < edges.count; i++) {
        const struct edge *edge = edge_at(&edges, i);
        reach_of(around, edge->partner)->by_steps[0] +=
            faded(structure_age(structure, edge->position), 2) /
            structure->summaries[subject].activity;
    }
    const struct close_partner *close = structure->close + structure->close_starts[subject];
    int count = (int)(structure->close_starts[subject + 1] - structure->close_starts[subject]);
    for (int i = 0; i < count; i++)
        around->domain_partners[structure_domain(structure, close[i].entity)]++;
    for (int i = 0; i < MIN(count, CLOSEST); i++)
        walk_on(around, close[i].entity, 1, close[i].share);
}

/* Leaves in `places` the `most` entities that this step reaches best, and returns their number. */
static int choose_nearest(struct surroundings *around, int step, const struct narrowing *narrowing,
                          int most)
{
    int count = 0;
    for (int i = 0; i < around->listed_count; i++) {
        const struct reach *reach = &around->reach[around->listed[i]];
        bool open = reach->by_steps[step] > 0;
        if (open && narrowing)
            open = !reach->proposed && (step == 0 || reach->by_steps[0] == 0) &&
                   narrowing_allows_object(narrowing, around->structure, around->listed[i]);
        around->scores[i] = open ? reach->by_steps[step] : -1;
        count += open;
    }
    count = MIN(count, most);
    best_scores(around->scores, around->listed_count, around->places, count);
    for (int i = 0; i < count; i++)
        around->places[i] = around->listed[around->places[i]];
    return count;
}

static void propose(struct surroundings *around, const struct narrowing *narrowing, int32_t object)
{
    struct reach *reach = reach_of(around, object);
    if (object == around->subject || reach->proposed ||
        (narrowing->unlinked && reach->by_steps[0] > 0))
        return;
    reach->proposed = true;
    around->objects[around->object_count++] = object;
}

void surroundings_propose(struct surroundings *around, const struct object_order *order, int each)
{
    int count = choose_nearest(around, 1, NULL, SECOND_STEPS);
    for (int i = 0; i < count; i++)
        walk_on(around, around->places[i], 2, around->reach[around->places[i]].by_steps[1]);
    for (int step = 0; step < STEPS; step++) {
        count = choose_nearest(around, step, order->narrowing, step == 0 ? 2 * each : each);
        for (int i = 0; i < count; i++)
            propose(around, order->narrowing, around->places[i]);
    }
    int end = around->object_count + each;
    for (int i = 0; i < order->count && around->object_count < end; i++)
        propose(around, order->narrowing, order->entities[i]);
}

static void add_recent_kind(struct description *description, int32_t kind, float age)
{
    if (description->kind_count < MOST_RECENT_KINDS)
        description->kinds[description->kind_count++] =
            (struct recent_kind){kind, {0.5f * faded(age, 8), faded(age, 0.3f)}};
}

static float *describe_history(const struct surroundings *around, int32_t object,
                               struct description *description, float *feature)
{
    const struct structure *structure = around->structure;
    int relations = structure->relations, kind_count = 0;
    int32_t kinds[MOST_PAIR_EDGES];
    float spans[2][SPANS] = {0}, distinct[2] = {0}, youngest = 100, unanswered = 0;
    struct edges edges = {0};
    if (around->reach[object].by_steps[0] > 0)
        edges = edges_of_pair(structure->timeline, structure->past,
                              (struct pair){around->subject, object});
    float moments[SPANS] = {0}; /* one story often gives many triples at one time */
    int64_t last_time = INT64_MIN;
    description->kind_count = 0;
    for (int i = edges.count - 1; i >= MAX(edges.count - MOST_PAIR_EDGES, 0); i--) {
        const struct edge *edge = edge_at(&edges, i);
        float age = structure_age(structure, edge->position);
        youngest = MIN(youngest, age);
        add_to_spans(spans[edge->kind >= relations], age);
        int32_t time = structure->horizon ? structure->timeline->triples[edge->position].time : 0;
        if (time != last_time)
            add_to_spans(moments, age);
        last_time = time;
        if (!around->has_kind[edge->kind]) {
            kinds[kind_count++] = edge->kind;
            add_recent_kind(description, edge->kind, age);
        }
        around->has_kind[edge->kind] = true;
    }
    for (int i = 0; i < kind_count; i++) {
        distinct[kinds[i] >= relations]++;
        if (kinds[i] >= relations && !around->has_kind[kinds[i] - relations])
            unanswered = MAX(unanswered, structure->symmetries[kinds[i] - relations]);
    }
    for (int i = 0; i < kind_count; i++)
        around->has_kind[kinds[i]] = false;
    for (int span = 0; span < SPANS; span++) {
        *feature++ = logf(0.05f + spans[0][span]);
        *feature++ = logf(0.05f + spans[1][span]);
        *feature++ = logf(0.3f + moments[span]);
    }
    *feature++ = logf(0.02f + youngest);
    *feature++ = logf(1 + distinct[0]);
    *feature++ = logf(1 + distinct[1]);
    *feature++ = unanswered;
    *feature++ = edges.count > 0 ? 1 : 0;
    return feature;
}

static float *describe_paths(const struct surroundings *around, int32_t object, float *feature)
{
    const struct structure *structure = around->structure;
    size_t first = structure->close_starts[object], end = structure->close_starts[object + 1];
    float common = 0, common_share = 0, overlap = 0, third = 0, third_share = 0, third_weight = 0;
    for (size_t at = first; at < end; at++) {
        struct close_partner middle = structure->close[at];
        const float *by_steps = around->reach[middle.entity].by_steps;
        if (by_steps[0] > 0) {
            common++;
            common_share += middle.share;
            overlap += sqrtf(middle.share * by_steps[0]);
        }
        if (by_steps[1] > 0) {
            third++;
            third_share += middle.share;
            third_weight += middle.share * by_steps[1];
        }
    }
    *feature++ = logf(0.5f + common);
    *feature++ = sqrtf(common_share);
    *feature++ = logf(1e-3f + overlap);
    *feature++ = logf(0.5f + third);
    *feature++ = sqrtf(third_share);
    *feature++ = logf(1e-7f + third_weight);
    *feature++ = logf(1e-4f + around->reach[object].by_steps[0]);
    *feature++ = logf(1e-5f + around->reach[object].by_steps[1]);
    return feature;
}

/* Whether the two fit each other's relations, are alike, and are of domains that go together. */
static void describe_types(const struct surroundings *around, int32_t object, float *feature)
{
    const struct structure *structure = around->structure;
    const struct entity_summary *own = &structure->summaries[around->subject],
                                *other = &structure->summaries[object];
    float fit = 0, likeness = 0;
    for (size_t at = structure->profile_starts[object]; at < structure->profile_starts[object + 1];
         at++) {
        struct kind_count entry = structure->profiles[at];
        int relation = entry.kind - structure->relations;
        likeness += entry.triples * around->kind_triples[entry.kind];
        if (relation >= 0)
            fit +=
                entry.triples * around->kind_triples[relation] / structure->frequencies[relation];
    }
    *feature++ = logf(0.02f + fit / ((own->triples[0] + 0.1f) * (other->triples[1] + 0.1f)));
    *feature++ = likeness / (own->profile_norm * other->profile_norm + 0.1f);
    int32_t domain = structure_domain(structure, object);
    *feature =
        logf((around->domain_partners[domain] + structure->domain_shares[domain]) /
             ((float)(MIN(own->partners, MOST_CLOSE) + 1) * structure->domain_shares[domain]));
}

void surroundings_describe(const struct surroundings *around, int32_t object,
                           struct description *description)
{
    float *features = description->features;
    const struct entity_summary *summaries = around->structure->summaries;
    for (int i = 0; i < ENTITY_FEATURES; i++) {
        *features++ = summaries[around->subject].features[i];
        *features++ = summaries[object].features[i];
    }
    features = describe_history(around, object, description, features);
    features = describe_paths(around, object, features);
    describe_types(around, object, features);
}
