#include "lib/planner/clique.h"

#include "lib/base/text.h"
#include "lib/base/units.h"

/* The problem is hard in general, and the search runs under slurmctld's locks. */
#define STEPS_MAX 20000
#define ITEMS_A_STEP 8 /* nodes and links that are listed in the time of one step */
/* The search recurses once for each node. No group so large can have all its links on record. */
#define GROUP_MAX 32
/* Measuring costs traffic, so it is not asked for a node that has fallen short this often. */
#define POOR_LINKS_MAX 4

enum quality {
    UNMEASURED,
    TOO_NARROW,
    TOO_SLOW,
    GOOD,
};

struct search {
    struct clique_query *query;
    bool hopeful;          /* an unmeasured link counts as good */
    struct nodeset *peers; /* for each node, those to which its link is good */
    struct nodeset group;
};

static enum quality quality_of(const struct snapshot_link *link, const struct shape *shape)
{
    bool wants_bandwidth = shape->min_bandwidth_kbit != UNSET;
    bool wants_latency = shape->max_latency_us != UNSET;
    if (wants_bandwidth && link->kbit > 0 && link->kbit < shape->min_bandwidth_kbit)
        return TOO_NARROW;
    if (wants_latency && link->round_trip_us > shape->max_latency_us)
        return TOO_SLOW;
    return (wants_bandwidth && !link->kbit) || (wants_latency && !link->round_trip_us) ? UNMEASURED
                                                                                       : GOOD;
}

static bool is_poor(const struct snapshot_link *link, const struct shape *shape)
{
    enum quality quality = quality_of(link, shape);
    return quality == TOO_NARROW || quality == TOO_SLOW;
}

static void list_peers(struct search *search)
{
    const struct snapshot *snapshot = search->query->snapshot;
    const struct shape *shape = search->query->shape;
    for (int i = 0; search->hopeful && i < snapshot->node_count; i++) {
        search->peers[i] = nodeset_full();
        nodeset_put(&search->peers[i], i, false);
    }
    for (int i = 0; i < snapshot->link_count; i++) {
        const struct snapshot_link *link = &snapshot->links[i];
        bool good = search->hopeful ? !is_poor(link, shape) : quality_of(link, shape) == GOOD;
        nodeset_put(&search->peers[link->ends[0]], link->ends[1], good);
        nodeset_put(&search->peers[link->ends[1]], link->ends[0], good);
    }
}

static bool widen(struct search *search, struct nodeset candidates)
{
    struct nodeset wide = search->group;
    for (int node; (node = nodeset_next(&candidates, 0)) != NO_NODE;) {
        nodeset_put(&wide, node, true);
        candidates = nodeset_common(&candidates, &search->peers[node]);
    }
    search->query->steps += nodeset_count(&wide) + search->query->match->quota_count;
    if (match_shortfall(search->query->match, &wide) > 0)
        return false;
    search->group = wide;
    return true;
}

/* Each of `candidates` is linked to all of the group so far. */
static bool grow(struct search *search, struct nodeset candidates, int lacking,
                 bool (*finish)(struct search *search, struct nodeset candidates))
{
    if (lacking <= 0)
        return !finish || finish(search, candidates);
    while (nodeset_count(&candidates) >= lacking && search->query->steps++ < STEPS_MAX) {
        int node = nodeset_next(&candidates, 0);
        nodeset_put(&candidates, node, false);
        nodeset_put(&search->group, node, true);
        if (grow(search, nodeset_common(&candidates, &search->peers[node]), lacking - 1, finish))
            return true;
        nodeset_put(&search->group, node, false);
    }
    return false;
}

static bool grow_from_required(struct search *search, const struct need *need)
{
    search->group = need->required;
    struct nodeset candidates = need->pool;
    NODESET_FOREACH (node, &need->required) {
        if (!nodeset_has(&candidates, node))
            return false;
        candidates = nodeset_common(&candidates, &search->peers[node]);
    }
    return grow(search, candidates, need->count - nodeset_count(&need->required),
                search->hopeful ? NULL : widen);
}

static bool find(struct nodeset *group, const struct need *need, struct search search)
{
    const struct snapshot *snapshot = search.query->snapshot;
    if (search.query->steps >= STEPS_MAX ||
        !(search.peers = calloc(snapshot->node_count + 1, sizeof *search.peers)))
        return false;
    list_peers(&search);
    bool found = need->count <= GROUP_MAX && grow_from_required(&search, need);
    search.query->steps += (snapshot->node_count + snapshot->link_count) / ITEMS_A_STEP;
    free(search.peers);
    *group = search.group;
    return found;
}

bool clique_find(struct nodeset *group, const struct need *need, struct clique_query *query)
{
    return find(group, need, (struct search){.query = query});
}

static bool lies_within(const struct snapshot_link *link, const struct nodeset *nodes)
{
    return nodeset_has(nodes, link->ends[0]) && nodeset_has(nodes, link->ends[1]);
}

static bool find_unmeasured(int ends[2], struct need need, struct clique_query *query)
{
    const struct snapshot *snapshot = query->snapshot;
    const struct shape *shape = query->shape;
    int poor_links[NODES_MAX] = {0};
    for (int i = 0; i < snapshot->link_count; i++)
        for (int end = 0; end < 2 && is_poor(&snapshot->links[i], shape); end++)
            if (++poor_links[snapshot->links[i].ends[end]] == POOR_LINKS_MAX)
                nodeset_put(&need.pool, snapshot->links[i].ends[end], false);
    struct nodeset group;
    if (!find(&group, &need, (struct search){.query = query, .hopeful = true}))
        return false;
    NODESET_FOREACH (node, &group) {
        struct nodeset unmeasured = group;
        nodeset_put(&unmeasured, node, false);
        for (int i = 0; i < snapshot->link_count; i++) {
            const struct snapshot_link *link = &snapshot->links[i];
            if ((link->ends[0] == node || link->ends[1] == node) && quality_of(link, shape) == GOOD)
                nodeset_put(&unmeasured, link->ends[link->ends[0] == node], false);
        }
        if (nodeset_count(&unmeasured) > 0) {
            ends[0] = node;
            ends[1] = nodeset_next(&unmeasured, 0);
            return true;
        }
    }
    return false;
}

static void explain_poor(char *reason, size_t size, const struct snapshot_link *link,
                         const struct shape *shape, const struct snapshot *snapshot)
{
    char needs[QUANTITY_SIZE];
    char has[QUANTITY_SIZE];
    if (quality_of(link, shape) == TOO_NARROW) {
        text_put(reason, size, "needs %s", rate_text(needs, 1e3 * shape->min_bandwidth_kbit));
        rate_text(has, 1e3 * link->kbit);
    } else {
        text_put(reason, size, "needs a round trip of at most %s",
                 latency_text(needs, shape->max_latency_us));
        latency_text(has, link->round_trip_us);
    }
    text_append(reason, size, " between its nodes; %s to %s has %s",
                snapshot->nodes[link->ends[0]].name, snapshot->nodes[link->ends[1]].name, has);
}

void clique_explain(char *reason, size_t size, int unmeasured[2], const struct need *need,
                    struct clique_query *query)
{
    const struct snapshot *snapshot = query->snapshot;
    const struct shape *shape = query->shape;
    if (query->steps >= STEPS_MAX)
        return;
    if (find_unmeasured(unmeasured, *need, query)) {
        text_put(reason, size, "the link from %s to %s has not been measured yet",
                 snapshot->nodes[unmeasured[0]].name, snapshot->nodes[unmeasured[1]].name);
        return;
    }
    for (int i = 0; i < snapshot->link_count; i++) {
        const struct snapshot_link *link = &snapshot->links[i];
        if (lies_within(link, &need->pool) && is_poor(link, shape)) {
            explain_poor(reason, size, link, shape, snapshot);
            return;
        }
    }
    text_put(reason, size, "no %d nodes that suit it are known to have the links that it needs",
             need->count);
}
