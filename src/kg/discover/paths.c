/*
 * Three stages for a hypothesis. Routes are the entities on the way, found from the quieter end.
 * The quietest routes give candidates, one for each choice of facts along them. A few walks of each
 * candidate's kind pick the finalists, and many fresh walks measure those, so that the figures that
 * are shown owe nothing to the luck that picked them.
 */
#include "kg/discover/paths.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "kg/checkpoint.h"
#include "kg/memory.h"
#include "kg/progress.h"
#include "kg/random.h"

enum {
    MOST_PARTNERS = 8192,    /* of an end, that are tried; a hub's are spread over its list */
    MOST_FIRST_STEPS = 64,   /* of paths with three steps */
    MOST_SECOND_STEPS = 128, /* after each of those */
    MOST_ROUTES = MOST_FIRST_STEPS * MOST_SECOND_STEPS,
    MOST_PAIR_EDGES = 256, /* the latest, from which a step's kinds are taken */
    MOST_STEP_KINDS = 32,
    MOST_CANDIDATES = 256,
    HYPOTHESES_AT_ONCE = 128,
    MOST_FINALISTS = 9,
    FEW_WALKS = 32,
    MANY_WALKS = 300,
    /* Unrelated pairs that are added to a sample, so that 2 of 2 does not beat 90 of 100. */
    PRIOR_PAIRS = 10,
};

_Static_assert(MOST_PARTNERS <= MOST_ROUTES, "each partner may be a route");

static const double HUB_EXPONENT = -0.4;

/* By a path's length: the most candidates, and the most kinds that one step gives them. */
static const int most_candidates[EVIDENCE_MOST_STEPS + 1] = {0, MOST_STEP_KINDS, 192, 32};
static const int most_kinds[EVIDENCE_MOST_STEPS + 1] = {0, MOST_STEP_KINDS, 3, 2};

/* The distinct facts of the past, in both directions. Each kind's are sorted. */
struct graph {
    const struct timeline *timeline;
    struct past past;
    struct pair *facts;
    size_t *kind_starts;
    int32_t *degrees; /* partners, by entity */
};

struct route {
    int32_t entities[EVIDENCE_MOST_STEPS + 1]; /* from the subject to the object */
    int length;
    float discount;
};

struct candidate {
    struct route route;
    int32_t kinds[EVIDENCE_MOST_STEPS];
    int pairs, related;
    float weight;
};

struct search {
    const struct graph *graph;
    struct hypothesis *hypothesis;
    struct route routes[MOST_ROUTES];
    struct candidate candidates[MOST_CANDIDATES];
    int route_count, candidate_count;
};

static void graph_free(struct graph *graph)
{
    free(graph->facts);
    free(graph->kind_starts);
    free(graph->degrees);
}

/* Moves each kind's place in `next` on by its facts, and lists them if there is room for them. */
static void deal_facts(struct graph *graph, size_t *next, struct pair *latest)
{
    const struct timeline *timeline = graph->timeline;
    memset(latest, -1, 2 * (size_t)timeline->relations * sizeof *latest);
    for (int32_t entity = 0; entity < timeline->entities; entity++) {
        int32_t partner = -1;
        graph->degrees[entity] = 0;
        for (size_t at = timeline->starts[entity]; at < timeline->starts[entity + 1]; at++) {
            const struct edge *edge = &timeline->by_partner[at];
            struct pair *fact = &latest[edge->kind];
            if (!past_has(graph->past, edge->position) ||
                (fact->subject == entity && fact->object == edge->partner))
                continue;
            graph->degrees[entity] += edge->partner != partner;
            partner = edge->partner;
            *fact = (struct pair){entity, partner};
            if (graph->facts)
                graph->facts[next[edge->kind]] = *fact;
            next[edge->kind]++;
        }
    }
}

static int list_facts(struct graph *graph, struct error *error)
{
    size_t kinds = 2 * (size_t)graph->timeline->relations;
    AUTO_FREE size_t *next = NEW(size_t, kinds, error);
    AUTO_FREE struct pair *latest = NEW(struct pair, kinds, error);
    graph->kind_starts = NEW(size_t, kinds + 1, error);
    graph->degrees = NEW(int32_t, graph->timeline->entities, error);
    if (!next || !latest || !graph->kind_starts || !graph->degrees)
        return -1;
    deal_facts(graph, graph->kind_starts + 1, latest);
    for (size_t kind = 0; kind < kinds; kind++)
        graph->kind_starts[kind + 1] += graph->kind_starts[kind];
    if (!(graph->facts = NEW(struct pair, graph->kind_starts[kinds], error)))
        return -1;
    deal_facts(graph, memcpy(next, graph->kind_starts, kinds * sizeof *next), latest);
    return 0;
}

static size_t count_facts(const struct graph *graph, int32_t kind)
{
    return graph->kind_starts[kind + 1] - graph->kind_starts[kind];
}

static int64_t pair_key(struct pair pair)
{
    return (int64_t)pair.subject << 32 | pair.object;
}

/* The place of the first fact of a kind that is not before `pair`. */
static size_t find_fact(const struct graph *graph, int32_t kind, struct pair pair)
{
    size_t first = graph->kind_starts[kind], count = count_facts(graph, kind);
    for (; count > 1; count -= count / 2)
        first += pair_key(graph->facts[first + count / 2]) < pair_key(pair) ? count / 2 : 0;
    return first + (count > 0 && pair_key(graph->facts[first]) < pair_key(pair));
}

static bool has_fact(const struct graph *graph, int32_t kind, struct pair pair)
{
    size_t at = find_fact(graph, kind, pair);
    return at < graph->kind_starts[kind + 1] && pair_key(graph->facts[at]) == pair_key(pair);
}

/* Where a random fact of this kind leads from `entity`, or -1. */
static int32_t take_step(const struct graph *graph, int32_t entity, int32_t kind,
                         struct random *random)
{
    size_t first = find_fact(graph, kind, (struct pair){entity, 0});
    if (first == graph->kind_starts[kind + 1] || graph->facts[first].subject != entity)
        return -1;
    size_t end = find_fact(graph, kind, (struct pair){entity + 1, 0});
    return graph->facts[first + random_below(random, end - first)].object;
}

static bool repeats_entity(const int32_t *entities, int length)
{
    for (int i = 1; i <= length; i++)
        for (int j = 0; j < i; j++)
            if (entities[i] == entities[j])
                return true;
    return false;
}

/* Walks outwards from a random fact of the rarest step, which leaves the fewest dead ends. */
static bool walk(const struct graph *graph, const struct candidate *like, struct random *random,
                 struct pair *ends)
{
    const int32_t *kinds = like->kinds;
    int length = like->route.length, relations = graph->timeline->relations, rarest = 0;
    for (int step = 1; step < length; step++)
        if (count_facts(graph, kinds[step]) < count_facts(graph, kinds[rarest]))
            rarest = step;
    struct pair fact = graph->facts[graph->kind_starts[kinds[rarest]] +
                                    random_below(random, count_facts(graph, kinds[rarest]))];
    int32_t entities[EVIDENCE_MOST_STEPS + 1] = {0};
    entities[rarest] = fact.subject;
    entities[rarest + 1] = fact.object;
    for (int step = rarest + 1; step < length; step++)
        if ((entities[step + 1] = take_step(graph, entities[step], kinds[step], random)) < 0)
            return false;
    for (int step = rarest - 1; step >= 0; step--) {
        int32_t reverse = (kinds[step] + relations) % (2 * relations);
        if ((entities[step] = take_step(graph, entities[step + 1], reverse, random)) < 0)
            return false;
    }
    *ends = (struct pair){entities[0], entities[length]};
    return !repeats_entity(entities, length);
}

static int compare_pairs(const void *left, const void *right)
{
    int64_t a = pair_key(*(const struct pair *)left), b = pair_key(*(const struct pair *)right);
    return (a > b) - (a < b);
}

/* The hypothesis's own pair is left out, or a known fact would be evidence for itself. */
static void measure(const struct search *search, struct candidate *candidate, int walks)
{
    const struct hypothesis *hypothesis = search->hypothesis;
    int64_t own = pair_key((struct pair){hypothesis->subject, hypothesis->object});
    uint64_t kind = 0;
    for (int step = 0; step < candidate->route.length; step++)
        kind = kind * 1000003 + candidate->kinds[step] + 1;
    struct random random = random_stream(walks, "paths", kind);
    struct pair ends[MANY_WALKS];
    int count = 0;
    for (int i = 0; i < walks; i++)
        count +=
            walk(search->graph, candidate, &random, &ends[count]) && pair_key(ends[count]) != own;
    qsort(ends, count, sizeof *ends, compare_pairs);
    candidate->pairs = candidate->related = 0;
    for (int i = 0; i < count; i++) {
        if (i > 0 && pair_key(ends[i]) == pair_key(ends[i - 1]))
            continue;
        candidate->pairs++;
        candidate->related += has_fact(search->graph, hypothesis->relation, ends[i]);
    }
    candidate->weight = candidate->route.discount * (float)candidate->related /
                        (float)(candidate->pairs + PRIOR_PAIRS);
}

static struct edges edges_between(const struct graph *graph, int32_t from, int32_t to)
{
    return edges_of_pair(graph->timeline, graph->past, (struct pair){from, to});
}

/* Lists the distinct partners of `entity`, or those of `most` edges that are evenly spread. */
static int list_partners(const struct graph *graph, int32_t entity, int32_t *partners, int most)
{
    const struct timeline *timeline = graph->timeline;
    const struct edge *edges = timeline->by_partner + timeline->starts[entity];
    size_t total = timeline->starts[entity + 1] - timeline->starts[entity];
    size_t tries = MIN(total, (size_t)most);
    int count = 0;
    for (size_t i = 0; i < tries; i++) {
        const struct edge *edge = &edges[i * total / tries];
        if (past_has(graph->past, edge->position) &&
            (count == 0 || partners[count - 1] != edge->partner))
            partners[count++] = edge->partner;
    }
    return count;
}

/* Adds `route` with each partner that its neighbours at `gap` share, trying `most` of them. */
static void close_gap(struct search *search, struct route route, int gap, int most)
{
    const struct graph *graph = search->graph;
    int32_t before = route.entities[gap - 1], after = route.entities[gap + 1];
    bool from_before = graph->degrees[before] <= graph->degrees[after];
    int32_t partners[MOST_PARTNERS];
    int count = list_partners(graph, from_before ? before : after, partners, most);
    for (int i = 0; i < count; i++) {
        route.entities[gap] = partners[i];
        if (repeats_entity(route.entities, route.length) ||
            !edges_between(graph, from_before ? after : before, partners[i]).count)
            continue;
        route.discount = 1;
        for (int step = 1; step < route.length; step++)
            route.discount *= (float)pow(graph->degrees[route.entities[step]], HUB_EXPONENT);
        search->routes[search->route_count++] = route;
    }
}

static int compare_degrees(const void *left, const void *right, void *degrees)
{
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    int32_t difference = ((const int32_t *)degrees)[a] - ((const int32_t *)degrees)[b];
    return difference ? difference : a - b;
}

static void find_long_routes(struct search *search, int32_t subject, int32_t object)
{
    const struct graph *graph = search->graph;
    bool from_subject = graph->degrees[subject] <= graph->degrees[object];
    int32_t partners[MOST_PARTNERS];
    int count = list_partners(graph, from_subject ? subject : object, partners, MOST_PARTNERS);
    qsort_r(partners, count, sizeof *partners, compare_degrees, graph->degrees);
    for (int i = 0, tried = 0; i < count && tried < MOST_FIRST_STEPS; i++) {
        if (graph->degrees[partners[i]] == 1)
            continue;
        struct route route = {{subject, partners[i], partners[i], object}, .length = 3};
        close_gap(search, route, from_subject ? 2 : 1, MOST_SECOND_STEPS);
        tried++;
    }
}

static int compare_routes(const void *left, const void *right)
{
    const struct route *a = left, *b = right;
    if (a->discount != b->discount)
        return a->discount > b->discount ? -1 : 1;
    return memcmp(a->entities, b->entities, sizeof a->entities);
}

/* The quietest come first. */
static void find_routes(struct search *search, int length)
{
    int32_t subject = search->hypothesis->subject, object = search->hypothesis->object;
    search->route_count = 0;
    if (length == 1)
        search->routes[search->route_count++] = (struct route){{subject, object}, 1, 1};
    else if (length == 2)
        close_gap(search, (struct route){{subject, 0, object}, .length = 2}, 1, MOST_PARTNERS);
    else
        find_long_routes(search, subject, object);
    qsort(search->routes, search->route_count, sizeof *search->routes, compare_routes);
}

/* Lists up to `most` distinct kinds of the facts between two entities, the latest first. */
static int list_kinds(const struct graph *graph, const int32_t ends[2], int32_t *kinds, int most)
{
    struct edges edges = edges_between(graph, ends[0], ends[1]);
    int count = 0;
    for (int i = 0; i < MIN(edges.count, MOST_PAIR_EDGES) && count < most; i++) {
        kinds[count] = edge_at(&edges, edges.count - 1 - i)->kind;
        int first = 0;
        while (kinds[first] != kinds[count])
            first++;
        count += first == count;
    }
    return count;
}

static bool same_kind(const struct candidate *a, const struct candidate *b)
{
    return a->route.length == b->route.length && memcmp(a->kinds, b->kinds, sizeof a->kinds) == 0;
}

static bool same_route(const struct candidate *a, const struct candidate *b)
{
    return a->route.length == b->route.length && compare_routes(&a->route, &b->route) == 0;
}

/* A fact whose subject is its object is met backwards too. */
static bool is_hypothesis_itself(const struct search *search, const struct candidate *candidate)
{
    const struct hypothesis *hypothesis = search->hypothesis;
    int32_t kind = candidate->kinds[0];
    if (hypothesis->subject == hypothesis->object)
        kind %= search->graph->timeline->relations;
    return candidate->route.length == 1 && kind == hypothesis->relation;
}

/* A kind that is there already has a quieter route. */
static void add_candidate(struct search *search, const struct candidate *candidate)
{
    if (is_hypothesis_itself(search, candidate))
        return;
    for (int i = 0; i < search->candidate_count; i++)
        if (same_kind(&search->candidates[i], candidate))
            return;
    search->candidates[search->candidate_count++] = *candidate;
}

static void add_candidates_of(struct search *search, const struct route *route, int limit)
{
    int32_t kinds[EVIDENCE_MOST_STEPS][MOST_STEP_KINDS];
    int counts[EVIDENCE_MOST_STEPS], choices = 1;
    for (int step = 0; step < route->length; step++) {
        counts[step] = list_kinds(search->graph, route->entities + step, kinds[step],
                                  most_kinds[route->length]);
        if (counts[step] == 0)
            return;
        choices *= counts[step];
    }
    for (int choice = 0; choice < choices && search->candidate_count < limit; choice++) {
        struct candidate candidate = {.route = *route};
        for (int step = 0, rest = choice; step < route->length; rest /= counts[step++])
            candidate.kinds[step] = kinds[step][rest % counts[step]];
        add_candidate(search, &candidate);
    }
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    int order = compare_routes(&a->route, &b->route);
    return order ? order : memcmp(a->kinds, b->kinds, sizeof a->kinds);
}

/* Keeps the `most` heaviest candidates, in order, with no more than `per_route` on any route. */
static void keep_best(struct search *search, int most, int per_route)
{
    struct candidate *candidates = search->candidates;
    qsort(candidates, search->candidate_count, sizeof *candidates, compare_candidates);
    int kept = 0;
    for (int i = 0; i < search->candidate_count && kept < most; i++) {
        int sharing = 0;
        for (int j = 0; j < kept; j++)
            sharing += same_route(&candidates[j], &candidates[i]);
        if (sharing < per_route)
            candidates[kept++] = candidates[i];
    }
    search->candidate_count = kept;
}

static struct evidence_path path_of(const struct candidate *candidate, int relations)
{
    struct evidence_path path = {.length = candidate->route.length,
                                 .pairs = candidate->pairs,
                                 .related = candidate->related,
                                 .weight = candidate->weight};
    for (int step = 0; step < path.length; step++)
        path.steps[step] = (struct path_step){candidate->kinds[step] % relations,
                                              candidate->route.entities[step + 1],
                                              candidate->kinds[step] >= relations};
    return path;
}

static void explain(struct search *search)
{
    search->candidate_count = 0;
    for (int length = 1; length <= EVIDENCE_MOST_STEPS; length++) {
        int limit = search->candidate_count + most_candidates[length];
        find_routes(search, length);
        for (int i = 0; i < search->route_count && search->candidate_count < limit; i++)
            add_candidates_of(search, &search->routes[i], limit);
    }
    for (int i = 0; i < search->candidate_count; i++)
        measure(search, &search->candidates[i], FEW_WALKS);
    keep_best(search, MOST_FINALISTS, MOST_FINALISTS / EVIDENCE_MOST_PATHS);
    for (int i = 0; i < search->candidate_count; i++)
        measure(search, &search->candidates[i], MANY_WALKS);
    keep_best(search, EVIDENCE_MOST_PATHS, 1);

    /* A path that supports nothing is shown only to tell how the two are joined at all. */
    struct hypothesis *hypothesis = search->hypothesis;
    hypothesis->path_count = 0;
    for (int i = 0; i < search->candidate_count && (i == 0 || search->candidates[i].related); i++)
        hypothesis->paths[hypothesis->path_count++] =
            path_of(&search->candidates[i], search->graph->timeline->relations);
}

int paths_find(const struct timeline *timeline, struct past past, struct hypothesis *hypotheses,
               size_t count, struct error *error)
{
    AUTO(graph_free) struct graph graph = {.timeline = timeline, .past = past};
    if (list_facts(&graph, error) < 0)
        return -1;
    struct progress progress = progress_start(0, (int64_t)count);
    bool reported = false;
    for (size_t first = 0, end; first < count; first = end) {
        if (checkpoint_check_stop(error) < 0)
            return -1;
        end = MIN(first + HYPOTHESES_AT_ONCE, count);
#pragma omp parallel for schedule(dynamic)
        for (size_t i = first; i < end; i++)
            explain(&(struct search){.graph = &graph, .hypothesis = &hypotheses[i]});
        if (end < count ? progress_due(&progress) : reported) {
            progress_report(&progress, (int64_t)end, "evidence for %zu of %zu", end, count);
            reported = true;
        }
    }
    return 0;
}
