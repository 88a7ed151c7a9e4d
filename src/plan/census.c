#include "plan/census.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "plan/clique.h"
#include "plan/constraint.h"
#include "plan/units.h"

/* A node is tested in this order; the furthest that any node gets explains a refusal. */
enum fit {
    FIT_ELSEWHERE,
    FIT_GPUS,
    FIT_GPU_TYPE,
    FIT_VRAM,
    FIT_CPUS,
    FIT_MEMORY,
    FIT_CONSTRAINT,
    FIT_WHOLLY,
};

/* One way to lay a variant out. */
struct layout {
    const struct shape *shape;
    const struct placement *placement;
    const struct snapshot_partition *partition;
    int nodes;
    int reading;
};

struct census {
    int suitable;
    int usable;
    enum fit furthest;
    int most; /* of the resource that stopped the nodes that got furthest */
    bool possible;
    bool runnable;
    const struct snapshot_node *missed; /* a suitable node that is not usable */
    struct nodeset at_hand;             /* the suitable nodes that are usable */
    struct nodeset hoped_for;           /* and those that their owners may bring back */
    struct nodeset required;
};

static enum fit fit_of(const struct layout *layout, const struct snapshot_node *node, int *has)
{
    const struct shape *shape = layout->shape;
    if (!node->known || !text_list_has(node->partitions, layout->partition->name) ||
        text_list_has(layout->placement->excluded_nodes, node->name))
        return FIT_ELSEWHERE;
    if ((*has = node->gpus) < shape->gpus_per_node)
        return FIT_GPUS;
    if (shape->gpus_per_node > 0 && *shape->gpu_type &&
        !text_list_has(node->gpu_types, shape->gpu_type))
        return FIT_GPU_TYPE;
    *has = nearest_gibibytes(node->vram_mib);
    if (!shape_suits_card(shape, node->vram_mib))
        return FIT_VRAM;
    if ((*has = node->cpus) < shape_cpus_per_node(shape, layout->nodes))
        return FIT_CPUS;
    if ((*has = node->memory_mib) < shape_memory_per_node(shape, layout->nodes))
        return FIT_MEMORY;
    return constraint_admits(shape->constraint, layout->reading, node->features) ? FIT_WHOLLY
                                                                                 : FIT_CONSTRAINT;
}

static bool is_usable(const struct snapshot_node *node, const struct placement *placement)
{
    if (placement->only_nodes)
        return text_list_has(placement->only_nodes, node->name);
    return node->usable || (node->waking && placement->with_waking);
}

static struct census take_census(const struct layout *layout, const struct snapshot *snapshot)
{
    const struct placement *placement = layout->placement;
    const char *suitable[NODES_MAX];
    const char *usable[NODES_MAX];
    const char *fixed[NODES_MAX]; /* the features of the required ones */
    int required_suitable = 0;
    int required_usable = 0;
    struct census census = {0};
    for (int i = 0; i < MIN(snapshot->node_count, NODES_MAX); i++) {
        const struct snapshot_node *node = &snapshot->nodes[i];
        int has = 0;
        enum fit fit = fit_of(layout, node, &has);
        if (fit >= census.furthest) {
            census.most = fit > census.furthest ? has : MAX(census.most, has);
            census.furthest = fit;
        }
        if (fit != FIT_WHOLLY)
            continue;
        bool required = text_list_has(placement->required_nodes, node->name);
        suitable[census.suitable++] = node->features;
        if (required)
            fixed[required_suitable++] = node->features;
        nodeset_put(&census.required, i, required);
        nodeset_put(&census.hoped_for, i, snapshot_node_is_expected(node));
        if (is_usable(node, placement)) {
            nodeset_put(&census.at_hand, i, true);
            usable[census.usable++] = node->features;
            required_usable += required;
        } else if (!census.missed || required) {
            census.missed = node;
        }
    }
    int required = text_list_length(placement->required_nodes);
    const char *constraint = layout->shape->constraint;
    census.possible = census.suitable >= layout->nodes && required <= layout->nodes &&
                      required_suitable == required &&
                      constraint_shortfall(constraint, suitable, census.suitable) == 0 &&
                      constraint_shortfall(constraint, fixed, required_suitable) <=
                          layout->shape->max_nodes - required;
    census.runnable = census.possible && census.usable >= layout->nodes &&
                      required_usable == required &&
                      constraint_shortfall(constraint, usable, census.usable) == 0;
    return census;
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

static void explain_unsuitable(char *reason, const struct layout *layout,
                               const struct census *census)
{
    const struct shape *shape = layout->shape;
    switch (census->furthest) {
    case FIT_ELSEWHERE:
        text_put(reason, PLAN_REASON_SIZE,
                 "no node that it may use in partition %s has been heard from",
                 layout->partition->name);
        break;
    case FIT_GPUS:
        text_put(reason, PLAN_REASON_SIZE, "needs %d GPU%s a node; the most on any node is %d",
                 shape->gpus_per_node, plural(shape->gpus_per_node), census->most);
        break;
    case FIT_GPU_TYPE:
        text_put(reason, PLAN_REASON_SIZE, "needs a GPU of type %s; no node has one",
                 shape->gpu_type);
        break;
    case FIT_VRAM:
        text_put(reason, PLAN_REASON_SIZE, "needs %.4g GiB a card; the largest card has %d GiB",
                 shape->vram_mib / 1024.0, census->most);
        break;
    case FIT_CPUS:
        text_put(reason, PLAN_REASON_SIZE,
                 "needs %d CPUs a node; the most on a suitable node is %d",
                 shape_cpus_per_node(shape, layout->nodes), census->most);
        break;
    case FIT_MEMORY:
        text_put(reason, PLAN_REASON_SIZE,
                 "needs %lld MiB a node; the most on a suitable node is %d",
                 (long long)shape_memory_per_node(shape, layout->nodes), census->most);
        break;
    default:
        text_put(reason, PLAN_REASON_SIZE, "the nodes do not meet its constraint %s",
                 shape->constraint);
    }
}

static void explain(char *reason, const struct layout *layout, const struct census *census)
{
    int nodes = layout->nodes;
    if (census->possible && census->missed)
        text_put(reason, PLAN_REASON_SIZE, "needs %d node%s, %d can take work (%s is %s)", nodes,
                 plural(nodes), census->usable, census->missed->name, census->missed->state);
    else if (census->suitable > 0 && census->suitable < nodes)
        text_put(reason, PLAN_REASON_SIZE, "needs %d nodes; the cluster has %d that suit it", nodes,
                 census->suitable);
    else if (census->suitable > 0 && text_list_length(layout->placement->required_nodes) > 0)
        text_put(reason, PLAN_REASON_SIZE, "cannot run on exactly %d node%s that include %s", nodes,
                 plural(nodes), layout->placement->required_nodes);
    else
        explain_unsuitable(reason, layout, census);
}

static bool partition_allows(const struct layout *layout, char *reason)
{
    const struct snapshot_partition *partition = layout->partition;
    const struct shape *shape = layout->shape;
    if (shape->nodes > partition->max_nodes)
        text_put(reason, PLAN_REASON_SIZE, "needs %d nodes; partition %s allows %d", shape->nodes,
                 partition->name, partition->max_nodes);
    else if (shape->minutes > partition->max_minutes)
        text_put(reason, PLAN_REASON_SIZE,
                 "needs more than the %d minutes that partition %s allows", partition->max_minutes,
                 partition->name);
    else
        return true;
    return false;
}

/* More nodes can help only if each then needs fewer CPUs, or to take in the required ones. */
static int next_size(const struct layout *layout, int most_nodes)
{
    int cpus = shape_cpus_per_node(layout->shape, layout->nodes);
    int required = text_list_length(layout->placement->required_nodes);
    int nodes = layout->nodes + 1;
    while (nodes <= most_nodes && nodes != required &&
           shape_cpus_per_node(layout->shape, nodes) == cpus)
        nodes++;
    return nodes;
}

/* With links, each group of well linked nodes is a way of its own. */
static void add_needs(struct needs *needs, const struct layout *layout, const struct census *census,
                      const struct snapshot *snapshot)
{
    struct need need = {layout->nodes, census->hoped_for, census->required};
    struct nodeset expected = nodeset_common(&need.pool, &need.required);
    if (nodeset_count(&need.pool) < need.count ||
        nodeset_count(&expected) < nodeset_count(&need.required) ||
        strchr(layout->shape->constraint, '*'))
        return;
    if (!shape_needs_links(layout->shape) && needs->count < NEEDS_MAX)
        needs->items[needs->count++] = need;
    struct nodeset group;
    while (shape_needs_links(layout->shape) && needs->count < NEEDS_MAX &&
           clique_find(&group, &need, layout->shape, snapshot)) {
        needs->items[needs->count++] = (struct need){need.count, group, need.required};
        NODESET_FOREACH (node, &group)
            nodeset_put(&need.pool, node, false);
    }
}

static enum verdict judge_layout(struct finding *finding, const struct layout *layout,
                                 const struct snapshot *snapshot, bool explains)
{
    struct census census = take_census(layout, snapshot);
    struct need need = {layout->nodes, census.at_hand, census.required};
    if (census.runnable && (!shape_needs_links(layout->shape) ||
                            clique_find(&finding->group, &need, layout->shape, snapshot)))
        return NOW;
    if (census.runnable && finding->unmeasured[0] == finding->unmeasured[1])
        clique_explain(finding->reason, sizeof finding->reason, finding->unmeasured, &need,
                       layout->shape, snapshot);
    else if (explains)
        explain(finding->reason, layout, &census);
    if (census.possible && finding->needs)
        add_needs(finding->needs, layout, &census, snapshot);
    /* Links are measured again, so a poor one rules nothing out for good. */
    return census.possible ? LATER : NEVER;
}

enum verdict judge_variant(struct finding *finding, const struct shape *shape,
                           const struct placement *placement, const struct snapshot *snapshot)
{
    enum verdict verdict = NEVER;
    int readings = constraint_readings(shape->constraint);
    int fewest_nodes = MIN(MAX(shape->nodes, 1), INT_MAX - 1);
    int most_nodes = MAX(fewest_nodes, MIN(shape->max_nodes, snapshot->node_count));
    TEXT_PUT(finding->reason, "no managed node is in its partition");
    for (int i = 0; i < snapshot->partition_count; i++) {
        struct layout layout = {shape, placement, &snapshot->partitions[i], 0, 0};
        char spare[PLAN_REASON_SIZE];
        if (!partition_is_among(layout.partition, placement->partitions) ||
            !partition_allows(&layout, verdict == NEVER ? finding->reason : spare))
            continue;
        for (layout.nodes = fewest_nodes; layout.nodes <= most_nodes;
             layout.nodes = next_size(&layout, most_nodes))
            for (layout.reading = 0; layout.reading < readings; layout.reading++) {
                enum verdict here = judge_layout(finding, &layout, snapshot, verdict == NEVER);
                verdict = MAX(verdict, here);
                if (verdict == NOW)
                    return NOW;
            }
    }
    return verdict;
}

void list_needs(struct needs *needs, const struct shape *shape, const struct placement *placement,
                const struct snapshot *snapshot)
{
    needs->count = 0;
    judge_variant(&(struct finding){.needs = needs}, shape, placement, snapshot);
}
