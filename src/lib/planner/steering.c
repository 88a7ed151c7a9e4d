#include "lib/planner/steering.h"

#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/planner/match.h"

struct choice {
    const struct snapshot *snapshot;
    struct nodeset candidates;
    struct nodeset picked;
    int wanted;
};

static bool is_complete(const struct choice *choice)
{
    return nodeset_count(&choice->picked) >= choice->wanted;
}

static bool can_pick(const struct choice *choice, int node)
{
    return nodeset_has(&choice->candidates, node) && !nodeset_has(&choice->picked, node);
}

/* Of the candidates that are not picked yet, or NO_NODE. */
static int find_lightest(const struct choice *choice)
{
    const struct snapshot_node *nodes = choice->snapshot->nodes;
    int lightest = NO_NODE;
    NODESET_FOREACH (node, &choice->candidates)
        if (can_pick(choice, node) &&
            (lightest == NO_NODE || nodes[node].weight < nodes[lightest].weight))
            lightest = node;
    return lightest;
}

/* Returns whether it picked any. */
static bool pick_work_holders(struct choice *choice, const char *names)
{
    const struct snapshot *snapshot = choice->snapshot;
    bool picked_any = false;
    while (names && *(names += strspn(names, ",")) && !is_complete(choice)) {
        char name[NODE_NAME_MAX + 1];
        size_t length = strcspn(names, ",");
        TEXT_PUT(name, "%.*s", (int)length, names);
        names += length;
        const struct snapshot_node *node = snapshot_find(snapshot, name);
        if (node && can_pick(choice, (int)(node - snapshot->nodes))) {
            nodeset_put(&choice->picked, (int)(node - snapshot->nodes), true);
            picked_any = true;
        }
    }
    return picked_any;
}

/* The weight of the heaviest node that Slurm, left alone, would give the job. */
static int find_weight_limit(struct choice choice)
{
    int limit = INT_MIN;
    for (int node; !is_complete(&choice) && (node = find_lightest(&choice)) != NO_NODE;) {
        nodeset_put(&choice.picked, node, true);
        limit = choice.snapshot->nodes[node].weight;
    }
    return limit;
}

/*
 * Inputs decide only among nodes of equal weight, so all that are lighter are picked first.
 * Returns whether it picked a holder. With `takes_all` it picks more than the job needs, and Slurm
 * chooses among them, so that the jobs of a sweep do not all aim at one node.
 */
static bool pick_input_holders(struct choice *choice, const char *names, bool takes_all)
{
    struct nodeset holders = snapshot_select(choice->snapshot, names);
    int weight_limit = find_weight_limit(*choice);
    NODESET_FOREACH (node, &choice->candidates)
        if (choice->snapshot->nodes[node].weight < weight_limit)
            nodeset_put(&choice->picked, node, true);
    bool picked_any = false;
    NODESET_FOREACH (node, &holders) {
        if (can_pick(choice, node) && choice->snapshot->nodes[node].weight == weight_limit &&
            (takes_all || !is_complete(choice))) {
            nodeset_put(&choice->picked, node, true);
            picked_any = true;
        }
    }
    return picked_any;
}

struct nodeset steering_nodes_to_avoid(const struct steering *steering, const struct shape *shape,
                                       const struct placement *placement,
                                       const struct snapshot *snapshot)
{
    const struct nodeset none = {0};
    bool has_holders =
        !text_equal(steering->work_holders, "") || !text_equal(steering->input_holders, "");
    /* A job that takes a range of nodes would get fewer of them. */
    if (!has_holders || shape->max_nodes > shape->nodes)
        return none;
    struct placement crowded = *placement;
    crowded.counts_jobs = !steering->starts_later;
    struct finding finding = {0};
    if (judge_variant(&finding, shape, &crowded, snapshot) != NOW)
        return none;

    struct choice choice = {.snapshot = snapshot,
                            .candidates = finding.at_hand,
                            .picked = snapshot_select(snapshot, placement->required_nodes),
                            .wanted = shape->nodes};
    bool has_work = pick_work_holders(&choice, steering->work_holders);
    bool has_inputs = pick_input_holders(&choice, steering->input_holders, !has_work);
    for (int node; !is_complete(&choice) && (node = find_lightest(&choice)) != NO_NODE;)
        nodeset_put(&choice.picked, node, true);
    if (!(has_work || has_inputs) || find_lightest(&choice) == NO_NODE)
        return none;

    struct nodeset avoided = {0};
    for (int i = 0; i < snapshot->node_count; i++)
        nodeset_put(&avoided, i, !nodeset_has(&choice.picked, i));
    struct nodeset usable = nodeset_common(&choice.picked, &choice.candidates);
    crowded.usable = &usable;
    /* Counts in a constraint, and links, are met by some sets of nodes and not by others. */
    return judge_variant(&finding, shape, &crowded, snapshot) == NOW ? avoided : none;
}
