#include "plan/planner.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "plan/config.h"
#include "plan/constraint.h"
#include "plan/features.h"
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
};

static bool card_suits(const struct shape *shape, const struct snapshot_node *node)
{
    return (int64_t)nearest_gibibytes(node->vram_mib) * 1024 >= shape->vram_mib;
}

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
    if (!card_suits(shape, node))
        return FIT_VRAM;
    if ((*has = node->cpus) < shape_cpus_per_node(shape, layout->nodes))
        return FIT_CPUS;
    if ((*has = node->memory_mib) < shape_memory_per_node(shape, layout->nodes))
        return FIT_MEMORY;
    return constraint_admits(shape->constraint, layout->reading, node->features) ? FIT_WHOLLY
                                                                                 : FIT_CONSTRAINT;
}

static struct census take_census(const struct layout *layout, const struct snapshot *snapshot)
{
    const struct placement *placement = layout->placement;
    const char *suitable[NODES_MAX];
    const char *usable[NODES_MAX];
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
        required_suitable += required;
        if (placement->only_nodes ? text_list_has(placement->only_nodes, node->name)
                                  : node->usable) {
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
                      constraint_counts_hold(constraint, suitable, census.suitable);
    census.runnable = census.possible && census.usable >= layout->nodes &&
                      required_usable == required &&
                      constraint_counts_hold(constraint, usable, census.usable);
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

enum verdict {
    NEVER,
    LATER,
    NOW,
};

static enum verdict judge(const struct shape *shape, const struct placement *placement,
                          const struct snapshot *snapshot, char *reason)
{
    enum verdict verdict = NEVER;
    int readings = constraint_readings(shape->constraint);
    int most_nodes = MAX(shape->nodes, MIN(shape->max_nodes, snapshot->node_count));
    text_put(reason, PLAN_REASON_SIZE, "no managed node is in its partition");
    for (int i = 0; i < snapshot->partition_count; i++) {
        struct layout layout = {shape, placement, &snapshot->partitions[i], 0, 0};
        char spare[PLAN_REASON_SIZE];
        if (!partition_is_among(layout.partition, placement->partitions) ||
            !partition_allows(&layout, verdict == NEVER ? reason : spare))
            continue;
        for (layout.nodes = MAX(shape->nodes, 1); layout.nodes <= most_nodes;
             layout.nodes = next_size(&layout, most_nodes))
            for (layout.reading = 0; layout.reading < readings; layout.reading++) {
                struct census census = take_census(&layout, snapshot);
                if (census.runnable)
                    return NOW;
                if (verdict == NEVER)
                    explain(reason, &layout, &census);
                if (census.possible)
                    verdict = LATER;
            }
    }
    return verdict;
}

void plan_job(struct plan *plan, const struct ladder *ladder, const struct placement *placement,
              const struct snapshot *snapshot)
{
    plan->chosen = plan->fallback = NO_VARIANT;
    for (int i = 0; i < ladder->count && plan->chosen == NO_VARIANT; i++) {
        enum verdict verdict = NEVER;
        if (placement->refused & 1U << i)
            TEXT_PUT(plan->reasons[i], "Slurm refuses it to this user");
        else
            verdict = judge(&ladder->variants[i].shape, placement, snapshot, plan->reasons[i]);
        if (verdict != NEVER)
            plan->fallback = i;
        if (verdict == NOW)
            plan->chosen = i;
    }
    plan->hopeless = plan->fallback == NO_VARIANT && snapshot->node_count > 0;
    for (int i = 0; i < snapshot->node_count; i++)
        plan->hopeless &= snapshot->nodes[i].known;
}

void plan_explain(char *text, size_t size, const struct plan *plan, const struct ladder *ladder,
                  const char *separator)
{
    text[0] = '\0';
    for (int i = 0; i < ladder->count && i != plan->chosen; i++)
        text_append(text, size, "%s%s: %s", i ? separator : "", ladder->variants[i].name,
                    plan->reasons[i]);
}

static bool allocation_covers(const struct allocation *allocation, const struct shape *shape)
{
    return allocation->cpus >= shape_total_cpus(shape) && allocation->minutes >= shape->minutes &&
           (allocation->memory_per_node_mib == 0 ||
            (shape->memory_mib != 0 && allocation->memory_per_node_mib >=
                                           shape_memory_per_node(shape, allocation->node_count)));
}

int plan_allocation(const struct ladder *ladder, const struct allocation *allocation,
                    const struct snapshot *snapshot)
{
    struct placement placement = {.partitions = allocation->partition,
                                  .only_nodes = allocation->nodes};
    for (int i = 0; i < ladder->count; i++) {
        struct shape shape = ladder->variants[i].shape;
        if (allocation->node_count < shape.nodes || allocation->node_count > shape.max_nodes ||
            allocation->gpus_per_node < shape.gpus_per_node)
            continue;
        /* A user may trim the time or memory of the variant that the job was shaped for. */
        if (i != allocation->shaped_for && !allocation_covers(allocation, &shape))
            continue;
        char reason[PLAN_REASON_SIZE];
        shape.nodes = shape.max_nodes = allocation->node_count;
        shape.minutes = shape.tasks = UNSET; /* Slurm has already found room for these */
        if (judge(&shape, &placement, snapshot, reason) == NOW)
            return i;
    }
    return NO_VARIANT;
}

void plan_constraint(char constraint[PLAN_CONSTRAINT_MAX], const struct shape *shape,
                     const struct snapshot *snapshot)
{
    /* Slurm rejects a feature that no node has, so only sizes that exist are named. */
    char sizes[PLAN_CONSTRAINT_MAX / 2] = "";
    bool some_too_small = false;
    for (int i = 0; i < snapshot->node_count; i++) {
        const struct snapshot_node *node = &snapshot->nodes[i];
        char size[32];
        TEXT_PUT(size, FEATURE_VRAM_FORMAT, nearest_gibibytes(node->vram_mib));
        if (node->known && card_suits(shape, node))
            features_add(sizes, sizeof sizes, size, NULL);
        else if (node->known)
            some_too_small = true;
    }
    for (char *comma; (comma = strchr(sizes, ','));)
        *comma = '|';
    char ours[PLAN_CONSTRAINT_MAX];
    constraint_join(ours, sizeof ours, FEATURE_POWER_ON, some_too_small ? sizes : "");
    constraint_join(constraint, PLAN_CONSTRAINT_MAX, ours, shape->constraint);
}
