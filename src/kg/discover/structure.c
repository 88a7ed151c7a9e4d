#include "kg/discover/structure.h"

#include <math.h>
#include <sys/param.h>

#include "kg/memory.h"

static const float NEVER = 100; /* horizons ago */

/* For the entity in hand. */
struct tally {
    float spans[2][SPANS];
    float youngest, new_partners;
    struct close_partner *partners; /* with their activity in place of a share */
    int partner_count;
    float *kind_triples, *kind_recent; /* by kind */
    int32_t *kinds;
    int kind_count;
    size_t *last_pair; /* by kind: the number of the last pair that had it */
    size_t pair;
    int32_t pair_kinds[COMPANIONS_MOST_KINDS];
    int pair_kind_count;
};

static void tally_free(struct tally *tally)
{
    free(tally->partners);
    free(tally->kind_triples);
    free(tally->kind_recent);
    free(tally->kinds);
    free(tally->last_pair);
}

int32_t structure_horizon(const struct timeline *timeline)
{
    int32_t train = timeline->ends[SPLIT_TRAIN], valid = timeline->ends[SPLIT_VALID] - train;
    return MAX(MIN(valid ? valid : train / 10, train / 4), 1);
}

static void count_triple(struct structure *structure, struct tally *tally, int32_t kind)
{
    int relations = structure->relations;
    if (tally->last_pair[kind] == tally->pair)
        return;
    tally->last_pair[kind] = tally->pair;
    if (tally->pair_kind_count < COMPANIONS_MOST_KINDS)
        tally->pair_kinds[tally->pair_kind_count++] = kind;
    if (tally->kind_triples[kind]++ == 0)
        tally->kinds[tally->kind_count++] = kind;
    if (tally->last_pair[(kind + relations) % (2 * relations)] == tally->pair)
        structure->symmetries[kind % relations]++;
}

static void end_pair(struct structure *structure, struct tally *tally)
{
    companions_add(&structure->companions, tally->pair_kinds, tally->pair_kind_count);
    tally->pair_kind_count = 0;
}

static void count_edge(struct structure *structure, struct tally *tally, const struct edge *edge)
{
    float age = structure_age(structure, edge->position);
    if (!tally->partner_count ||
        tally->partners[tally->partner_count - 1].entity != edge->partner) {
        end_pair(structure, tally);
        tally->partners[tally->partner_count++] = (struct close_partner){edge->partner, 0};
        tally->new_partners += faded(age, 1);
        tally->pair++;
    }
    tally->partners[tally->partner_count - 1].share += faded(age, 2);
    tally->youngest = MIN(tally->youngest, age);
    add_to_spans(tally->spans[edge->kind >= structure->relations], age);
    tally->kind_recent[edge->kind] += faded(age, 2);
    count_triple(structure, tally, edge->kind);
}

static bool is_closer(struct close_partner a, struct close_partner b)
{
    return a.share != b.share ? a.share > b.share : a.entity < b.entity;
}

/* Hoare's selection: it brings the `most` closest to the front, in no order, in linear time. */
static void select_closest(struct close_partner *partners, int count, int most)
{
    for (int first = 0, last = count - 1; first < most && most <= last;) {
        struct close_partner pivot = partners[first + (last - first) / 2];
        int low = first, high = last;
        while (low <= high) {
            while (is_closer(partners[low], pivot))
                low++;
            while (is_closer(pivot, partners[high]))
                high--;
            if (low > high)
                break;
            struct close_partner moved = partners[low];
            partners[low++] = partners[high];
            partners[high--] = moved;
        }
        if (most <= high)
            last = high;
        else
            first = low;
    }
}

static void keep_close_partners(struct structure *structure, struct tally *tally, int32_t entity)
{
    struct entity_summary *summary = &structure->summaries[entity];
    int kept = MIN(tally->partner_count, MOST_CLOSE);
    summary->partners = tally->partner_count;
    for (int i = 0; i < tally->partner_count; i++)
        summary->activity += tally->partners[i].share;
    select_closest(tally->partners, tally->partner_count, kept);
    select_closest(tally->partners, kept, CLOSEST);
    struct close_partner *close = structure->close + structure->close_starts[entity];
    for (int i = 0; i < kept; i++)
        close[i] = (struct close_partner){tally->partners[i].entity,
                                          tally->partners[i].share / summary->activity};
    structure->close_starts[entity + 1] = structure->close_starts[entity] + kept;
    structure->domain_shares[structure_domain(structure, entity)] += (float)tally->partner_count;
}

static void keep_profile(struct structure *structure, struct tally *tally, int32_t entity)
{
    struct entity_summary *summary = &structure->summaries[entity];
    struct kind_count *profile = structure->profiles + structure->profile_starts[entity];
    for (int i = 0; i < tally->kind_count; i++) {
        int32_t kind = tally->kinds[i];
        float triples = tally->kind_triples[kind];
        profile[i] = (struct kind_count){kind, triples, tally->kind_recent[kind]};
        summary->recent[kind >= structure->relations] += profile[i].recent;
        summary->triples[kind >= structure->relations] += triples;
        summary->profile_norm += triples * triples;
        if (kind < structure->relations)
            structure->frequencies[kind] += triples;
        tally->kind_triples[kind] = tally->kind_recent[kind] = 0;
    }
    summary->profile_norm = sqrtf(summary->profile_norm);
    structure->profile_starts[entity + 1] = structure->profile_starts[entity] + tally->kind_count;
}

static void count_entity(struct structure *structure, struct tally *tally, int32_t entity)
{
    const struct timeline *timeline = structure->timeline;
    tally->partner_count = tally->kind_count = 0;
    tally->youngest = NEVER;
    tally->new_partners = 0;
    for (int span = 0; span < SPANS; span++)
        tally->spans[0][span] = tally->spans[1][span] = 0;
    for (size_t at = timeline->starts[entity]; at < timeline->starts[entity + 1]; at++)
        if (past_has(structure->past, timeline->by_partner[at].position))
            count_edge(structure, tally, &timeline->by_partner[at]);
    end_pair(structure, tally);

    float *feature = structure->summaries[entity].features;
    for (int span = 0; span < SPANS; span++) {
        *feature++ = logf(0.05f + tally->spans[0][span]);
        *feature++ = logf(0.05f + tally->spans[1][span]);
    }
    *feature++ = logf(0.02f + tally->youngest);
    *feature++ = logf(0.05f + tally->new_partners);
    *feature++ = logf(0.5f + (float)tally->partner_count);
    *feature = logf(0.5f + (float)tally->kind_count);
    keep_close_partners(structure, tally, entity);
    keep_profile(structure, tally, entity);
}

static void turn_into_shares(float *counts, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += counts[i] + 1;
    for (int i = 0; i < count; i++)
        counts[i] = (float)((counts[i] + 1) / sum);
}

static int allocate(struct structure *structure, struct error *error)
{
    const size_t *starts = structure->timeline->starts;
    size_t entities = structure->entities, relations = structure->relations, close = 0, kinds = 0;
    for (size_t entity = 0; entity < entities; entity++) {
        close += MIN(starts[entity + 1] - starts[entity], MOST_CLOSE);
        kinds += MIN(starts[entity + 1] - starts[entity], 2 * relations);
        structure->domain_count =
            MAX(structure->domain_count, structure_domain(structure, (int32_t)entity) + 1);
    }
    if (!(structure->summaries = NEW(struct entity_summary, entities, error)) ||
        !(structure->close_starts = NEW(size_t, entities + 1, error)) ||
        !(structure->profile_starts = NEW(size_t, entities + 1, error)) ||
        !(structure->close = NEW(struct close_partner, close, error)) ||
        !(structure->profiles = NEW(struct kind_count, kinds, error)) ||
        !(structure->frequencies = NEW(float, relations, error)) ||
        !(structure->symmetries = NEW(float, relations, error)) ||
        !(structure->domain_shares = NEW(float, structure->domain_count, error)))
        return -1;
    return companions_start(&structure->companions, structure->relations, error);
}

int structure_count(struct structure *structure, const struct timeline *timeline,
                    const int32_t *domains, struct past past, struct error *error)
{
    *structure = (struct structure){timeline, domains, past, timeline->entities,
                                    .relations = timeline->relations};
    if (timeline_has_times(timeline))
        structure->horizon = (float)structure_horizon(timeline);
    size_t kinds = 2 * (size_t)structure->relations;
    AUTO(tally_free) struct tally tally = {0};
    if (allocate(structure, error) < 0 ||
        !(tally.partners = NEW(struct close_partner, structure->entities, error)) ||
        !(tally.kind_triples = NEW(float, kinds, error)) ||
        !(tally.kind_recent = NEW(float, kinds, error)) ||
        !(tally.kinds = NEW(int32_t, kinds, error)) ||
        !(tally.last_pair = NEW(size_t, kinds, error)))
        return -1;
    for (int32_t entity = 0; entity < structure->entities; entity++)
        count_entity(structure, &tally, entity);
    for (int relation = 0; relation < structure->relations; relation++)
        structure->symmetries[relation] /= structure->frequencies[relation] + 2;
    turn_into_shares(structure->frequencies, structure->relations);
    turn_into_shares(structure->domain_shares, structure->domain_count);
    return 0;
}

void structure_free(struct structure *structure)
{
    free(structure->summaries);
    free(structure->close_starts);
    free(structure->profile_starts);
    free(structure->close);
    free(structure->profiles);
    free(structure->frequencies);
    free(structure->symmetries);
    free(structure->domain_shares);
    companions_free(&structure->companions);
    *structure = (struct structure){0};
}
