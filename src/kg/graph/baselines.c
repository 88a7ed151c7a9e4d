#include "kg/graph/baselines.h"

#include <string.h>
#include <sys/param.h>

#include "kg/graph/counts.h"
#include "kg/memory.h"

enum {
    MOST_COUNTED_TRIPLES = 1 << 24, /* as far as a float counts */
    MOST_RULE_RELATIONS = 2048,     /* whose rules take 32 MiB */
};

/* In mixed_counts: what an entity's shares weigh in edges of the pair, and the edges that smooth.
 */
static const float MIXED_WEIGHT = 4, MIXED_SMOOTHING = 10;
/* The same for the product of the shares. Edges that never recur say more, and need less. */
static const float PRODUCT_WEIGHT = 8, RECURRING_SMOOTHING = 30, ONCE_SMOOTHING = 3;
/* Keeps the odds of a rule away from 0 and from infinity. */
static const float RULE_DOUBT = 0.01f;

const char *const baseline_names[BASELINE_COUNT] = {"frequency", "pair_history", "mixed_counts",
                                                    "share_product", "pair_rules"};

int counter_start(struct counter *counter, struct error *error)
{
    if (!(counter->frequencies = NEW(float, counter->timeline->relations, error)))
        return -1;
    counts_find_frequencies(counter->timeline, counter->past, MOST_COUNTED_TRIPLES,
                            counter->frequencies);
    return 0;
}

void counter_free(struct counter *counter)
{
    free(counter->frequencies);
    counter->frequencies = NULL;
}

/* One call of baseline_weigh. */
struct weighing {
    const struct counter *counter;
    const struct pair *pairs;
    size_t count;
    int relations;
    float *weights;
    float *kinds; /* scratch, for each kind of edge */
};

static float *row_of(const struct weighing *weighing, size_t pair)
{
    return weighing->weights + pair * weighing->relations;
}

static void count_kinds(const struct weighing *weighing, struct edges edges)
{
    memset(weighing->kinds, 0, 2 * sizeof(float) * weighing->relations);
    counts_add_kinds(edges, weighing->counter->most_edges, weighing->kinds);
}

static struct edges shared_edges(const struct weighing *weighing, size_t pair)
{
    const struct counter *counter = weighing->counter;
    return edges_of_pair(counter->timeline, counter->past, weighing->pairs[pair]);
}

static void add_histories(const struct weighing *weighing)
{
    for (size_t pair = 0; pair < weighing->count; pair++) {
        count_kinds(weighing, shared_edges(weighing, pair));
        for (int r = 0; r < weighing->relations; r++)
            row_of(weighing, pair)[r] += weighing->kinds[r];
    }
}

/* Each relation's share of an entity's edges in one direction. */
static const float *find_shares(const struct weighing *weighing, int32_t entity, bool incoming,
                                float smoothing)
{
    const struct counter *counter = weighing->counter;
    count_kinds(weighing, edges_of_entity(counter->timeline, counter->past, entity));
    float *shares = weighing->kinds + (incoming ? weighing->relations : 0), total = smoothing;
    for (int r = 0; r < weighing->relations; r++)
        total += shares[r];
    for (int r = 0; r < weighing->relations; r++)
        shares[r] = (shares[r] + smoothing * counter->frequencies[r]) / total;
    return shares;
}

struct mention {
    int32_t entity, pair;
};

static int compare_entities(const void *left, const void *right)
{
    return ((const struct mention *)left)->entity - ((const struct mention *)right)->entity;
}

typedef float share_joiner(float weight, float share, float frequency);

static float add_share(float weight, float share, float frequency)
{
    (void)frequency;
    return weight + MIXED_WEIGHT * share;
}

static float multiply_by_lift(float weight, float share, float frequency)
{
    return weight * (share / frequency);
}

/* Takes the pairs by subject and then by object, so that a hub's edges are counted once. */
static int join_shares(const struct weighing *weighing, share_joiner *join, float smoothing,
                       struct error *error)
{
    AUTO_FREE struct mention *mentions = NEW(struct mention, weighing->count, error);
    if (!mentions)
        return -1;
    for (int of_objects = 0; of_objects < 2; of_objects++) {
        for (size_t i = 0; i < weighing->count; i++) {
            struct pair pair = weighing->pairs[i];
            mentions[i] = (struct mention){of_objects ? pair.object : pair.subject, (int32_t)i};
        }
        qsort(mentions, weighing->count, sizeof *mentions, compare_entities);
        const float *shares = NULL;
        for (const struct mention *at = mentions; at < mentions + weighing->count; at++) {
            if (!shares || at->entity != at[-1].entity)
                shares = find_shares(weighing, at->entity, of_objects, smoothing);
            float *row = row_of(weighing, at->pair);
            for (int r = 0; r < weighing->relations; r++)
                row[r] = join(row[r], shares[r], weighing->counter->frequencies[r]);
        }
    }
    return 0;
}

/* Rules say which relations a pair has, given one kind of its edges: symmetry is such a rule. */
struct rules {
    float *pairs_with;      /* by kind */
    float *pairs_with_both; /* by kind and relation */
    int32_t *kinds;         /* the distinct ones of one pair */
    bool *is_listed;        /* by kind; false between pairs */
};

static void rules_free(struct rules *rules)
{
    free(rules->pairs_with);
    free(rules->pairs_with_both);
    free(rules->kinds);
    free(rules->is_listed);
}

static int list_kinds(struct rules *rules, struct edges edges)
{
    int count = 0;
    for (int i = 0; i < edges.count; i++) {
        int32_t kind = edge_at(&edges, i)->kind;
        if (!rules->is_listed[kind])
            rules->kinds[count++] = kind;
        rules->is_listed[kind] = true;
    }
    for (int i = 0; i < count; i++)
        rules->is_listed[rules->kinds[i]] = false;
    return count;
}

static void count_rules_of(struct rules *rules, struct edges edges, int relations)
{
    int count = list_kinds(rules, edges);
    for (const int32_t *given = rules->kinds; given < rules->kinds + count; given++) {
        rules->pairs_with[*given]++;
        for (const int32_t *other = rules->kinds; other < rules->kinds + count; other++)
            if (*other < relations && other != given)
                rules->pairs_with_both[(size_t)*given * relations + *other]++;
    }
}

static void count_rules(struct rules *rules, const struct counter *counter)
{
    const struct timeline *timeline = counter->timeline;
    for (int32_t entity = 0; entity < timeline->entities; entity++)
        for (size_t at = timeline->starts[entity]; at < timeline->starts[entity + 1]; at++) {
            struct pair pair = {entity, timeline->by_partner[at].partner};
            if (at == timeline->starts[entity] ||
                pair.object != timeline->by_partner[at - 1].partner)
                count_rules_of(rules, edges_of_pair(timeline, counter->past, pair),
                               timeline->relations);
        }
}

/* Multiplies each weight by the odds of the surest rule that leads to its relation. */
static int apply_rules(const struct weighing *weighing, struct error *error)
{
    size_t relations = weighing->relations, kinds = 2 * relations;
    AUTO(rules_free)
    struct rules rules = {NEW(float, kinds, error), NEW(float, kinds *relations, error),
                          NEW(int32_t, kinds, error), NEW(bool, kinds, error)};
    if (!rules.pairs_with || !rules.pairs_with_both || !rules.kinds || !rules.is_listed)
        return -1;
    count_rules(&rules, weighing->counter);
    for (size_t pair = 0; pair < weighing->count; pair++) {
        int count = list_kinds(&rules, shared_edges(weighing, pair));
        for (size_t r = 0; r < relations; r++) {
            float surest = 0;
            for (const int32_t *given = rules.kinds; given < rules.kinds + count; given++)
                surest = MAX(surest, rules.pairs_with_both[*given * relations + r] /
                                         (rules.pairs_with[*given] + 1));
            row_of(weighing, pair)[r] *= (surest + RULE_DOUBT) / (1 - surest + RULE_DOUBT);
        }
    }
    return 0;
}

static void scale_rows(const struct weighing *weighing, float total)
{
    for (size_t pair = 0; pair < weighing->count; pair++) {
        float *row = row_of(weighing, pair), sum = 0;
        for (int r = 0; r < weighing->relations; r++)
            sum += row[r];
        for (int r = 0; r < weighing->relations; r++)
            row[r] *= total / sum;
    }
}

static int multiply_shares(const struct weighing *weighing, bool with_rules, struct error *error)
{
    bool recur = weighing->counter->recur;
    float smoothing = recur ? RECURRING_SMOOTHING : ONCE_SMOOTHING;
    if (join_shares(weighing, multiply_by_lift, smoothing, error) < 0)
        return -1;
    if (with_rules && weighing->relations <= MOST_RULE_RELATIONS &&
        apply_rules(weighing, error) < 0)
        return -1;
    scale_rows(weighing, PRODUCT_WEIGHT);
    if (recur)
        add_histories(weighing);
    return 0;
}

int baseline_weigh(const struct counter *counter, enum baseline baseline, const struct pair *pairs,
                   size_t count, float *weights, struct error *error)
{
    int relations = counter->timeline->relations;
    AUTO_FREE float *kinds = NEW(float, 2 * (size_t)relations, error);
    if (!kinds)
        return -1;
    const struct weighing weighing = {counter, pairs, count, relations, weights, kinds};
    for (size_t pair = 0; pair < count; pair++)
        memcpy(weights + pair * relations, counter->frequencies, relations * sizeof *weights);
    switch (baseline) {
    case BASELINE_FREQUENCY:
        return 0;
    case BASELINE_PAIR_HISTORY:
        add_histories(&weighing);
        return 0;
    case BASELINE_MIXED:
        add_histories(&weighing);
        return join_shares(&weighing, add_share, MIXED_SMOOTHING, error);
    default:
        return multiply_shares(&weighing, baseline == BASELINE_PAIR_RULES, error);
    }
}
