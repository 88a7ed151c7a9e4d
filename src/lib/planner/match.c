#include "lib/planner/match.h"

#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/planner/absence.h"
#include "lib/planner/clique.h"
#include "lib/planner/crowding.h"

/* Partitions times numbers of nodes times readings: each is tried under slurmctld's locks. */
#define LAYOUTS_MAX 256

/* A node is tested in this order; the furthest that any node gets explains a refusal. */
enum fit {
    FIT_ELSEWHERE,
    FIT_GPUS,
    FIT_GPU_TYPE,
    FIT_VRAM,
    FIT_CPUS,
    FIT_MEMORY,
    FIT_HARDWARE,
};

/* What holds however a variant is laid out. Names and features are compared only to fill it. */
struct trial {
    const struct shape *shape;
    const struct placement *placement;
    const struct snapshot *snapshot;
    struct match match;
    struct nodeset allowed;  /* known, and not excluded */
    struct nodeset unheard;  /* not known, and not excluded */
    struct nodeset typed;    /* with the type of GPU that it asks for */
    struct nodeset usable;   /* now */
    struct nodeset expected; /* and those that their owners may bring back */
    struct nodeset crowded;  /* for this shape; these are in neither of the last two */
    struct nodeset required;
    int required_count; /* also of those that the snapshot lacks */
    int most_cpus;      /* on any node */
    int layouts;        /* tried so far */
    /* Each has steps of its own, so that a search for one end starves none for another. */
    struct clique_query running, explaining, forecasting;
};

/* One way to lay a variant out. */
struct layout {
    struct trial *trial;
    const struct snapshot_partition *partition;
    struct nodeset members; /* those of the partition that the job may use */
    int nodes;
    int reading;
};

struct node_match {
    struct nodeset equipped; /* their hardware suits */
    struct nodeset roomy;    /* and, if that counts, their jobs leave room */
    enum fit furthest;
    int most;                /* of the resource that stopped the nodes that got furthest */
    struct nodeset suitable; /* the constraint admits them too */
    struct nodeset at_hand;  /* and they are usable */
    bool possible;
    bool runnable;
};

static void prepare(struct trial *trial)
{
    const struct shape *shape = trial->shape;
    const struct placement *placement = trial->placement;
    const struct snapshot *snapshot = trial->snapshot;
    struct nodeset excluded = snapshot_select(snapshot, placement->excluded_nodes);
    trial->usable =
        placement->usable ? *placement->usable : snapshot_select(snapshot, placement->only_nodes);
    trial->required = snapshot_select(snapshot, placement->required_nodes);
    trial->required_count = text_list_length(placement->required_nodes);
    for (int i = 0; i < snapshot->node_count; i++) {
        const struct snapshot_node *node = &snapshot->nodes[i];
        nodeset_put(&trial->allowed, i, node->known && !nodeset_has(&excluded, i));
        nodeset_put(&trial->unheard, i, !node->known && !nodeset_has(&excluded, i));
        nodeset_put(&trial->typed, i,
                    shape->gpus_per_node <= 0 || !*shape->gpu_type ||
                        text_list_has(node->gpu_types, shape->gpu_type));
        nodeset_put(&trial->expected, i, snapshot_node_is_expected(node));
        if (!placement->only_nodes && !placement->usable)
            nodeset_put(&trial->usable, i,
                        node->usable || (node->waking && placement->with_waking));
        trial->most_cpus = MAX(trial->most_cpus, node->cpus);
    }
    if (!placement->ignores_crowding)
        trial->crowded = crowded_nodes(shape, snapshot);
    trial->crowded = nodeset_common(&trial->crowded, &trial->usable);
    NODESET_FOREACH (place, &trial->crowded) {
        nodeset_put(&trial->usable, place, false);
        nodeset_put(&trial->expected, place, false);
    }
    constraint_match(&trial->match, shape->constraint, snapshot);
    trial->running = trial->explaining = trial->forecasting =
        (struct clique_query){shape, &trial->match, snapshot, 0};
}

static enum fit fit_of(const struct layout *layout, int place, int *has)
{
    const struct shape *shape = layout->trial->shape;
    const struct snapshot_node *node = &layout->trial->snapshot->nodes[place];
    if ((*has = node->gpus) < shape->gpus_per_node)
        return FIT_GPUS;
    if (!nodeset_has(&layout->trial->typed, place))
        return FIT_GPU_TYPE;
    *has = nearest_gibibytes(node->vram_mib);
    if (!shape_suits_card(shape, node->vram_mib))
        return FIT_VRAM;
    if ((*has = node->cpus) < shape_cpus_per_node(shape, layout->nodes))
        return FIT_CPUS;
    if ((*has = node->memory_mib) < shape_memory_per_node(shape, layout->nodes))
        return FIT_MEMORY;
    return FIT_HARDWARE;
}

static bool has_room(const struct layout *layout, int place)
{
    const struct trial *trial = layout->trial;
    const struct shape *shape = trial->shape;
    const struct snapshot_node *node = &trial->snapshot->nodes[place];
    if (!trial->placement->counts_jobs || node->used_cpus <= 0)
        return true;
    int64_t memory = shape->memory_mib == 0 ? node->memory_mib
                                            : MAX(shape_memory_per_node(shape, layout->nodes), 1);
    return !trial->placement->is_exclusive &&
           node->cpus - node->used_cpus >= shape_cpus_per_node(shape, layout->nodes) &&
           node->memory_mib - node->used_memory_mib >= memory &&
           MAX(node->gpus - node->used_gpus, 0) >= shape->gpus_per_node;
}

/* This part is the same for every reading. */
static struct node_match count_hardware(const struct layout *layout)
{
    struct node_match matched = {0};
    NODESET_FOREACH (place, &layout->members) {
        int has;
        enum fit fit = fit_of(layout, place, &has);
        if (fit >= matched.furthest) {
            matched.most = fit > matched.furthest ? has : MAX(matched.most, has);
            matched.furthest = fit;
        }
        nodeset_put(&matched.equipped, place, fit == FIT_HARDWARE);
        nodeset_put(&matched.roomy, place, fit == FIT_HARDWARE && has_room(layout, place));
    }
    return matched;
}

static bool has_enough(const struct layout *layout, const struct nodeset *pool)
{
    const struct trial *trial = layout->trial;
    struct nodeset required = nodeset_common(pool, &trial->required);
    return nodeset_count(pool) >= layout->nodes &&
           nodeset_count(&required) == trial->required_count &&
           match_shortfall(&trial->match, pool) == 0;
}

static void count_reading(struct node_match *matched, const struct layout *layout)
{
    const struct trial *trial = layout->trial;
    matched->suitable = nodeset_common(&matched->equipped, &trial->match.admitted[layout->reading]);
    matched->at_hand = nodeset_common(&matched->suitable, &trial->usable);
    matched->at_hand = nodeset_common(&matched->at_hand, &matched->roomy);
    matched->possible = trial->required_count <= layout->nodes &&
                        has_enough(layout, &matched->suitable) &&
                        match_shortfall(&trial->match, &trial->required) <=
                            (long)trial->shape->max_nodes - trial->required_count;
    matched->runnable = matched->possible && has_enough(layout, &matched->at_hand);
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

static void explain_unsuitable(char *reason, const struct layout *layout,
                               const struct node_match *matched)
{
    const struct shape *shape = layout->trial->shape;
    switch (matched->furthest) {
    case FIT_ELSEWHERE:
        text_put(reason, PLAN_REASON_SIZE,
                 "no node that it may use in partition %s has been heard from",
                 layout->partition->name);
        break;
    case FIT_GPUS:
        text_put(reason, PLAN_REASON_SIZE, "needs %d GPU%s a node; the most on any node is %d",
                 shape->gpus_per_node, plural(shape->gpus_per_node), matched->most);
        break;
    case FIT_GPU_TYPE:
        text_put(reason, PLAN_REASON_SIZE, "needs a GPU of type %s; no node has one",
                 shape->gpu_type);
        break;
    case FIT_VRAM:
        text_put(reason, PLAN_REASON_SIZE, "needs %.4g GiB a card; the largest card has %d GiB",
                 shape->vram_mib / 1024.0, matched->most);
        break;
    case FIT_CPUS:
        text_put(reason, PLAN_REASON_SIZE,
                 "needs %d CPUs a node; the most on a suitable node is %d",
                 shape_cpus_per_node(shape, layout->nodes), matched->most);
        break;
    case FIT_MEMORY:
        text_put(reason, PLAN_REASON_SIZE,
                 "needs %lld MiB a node; the most on a suitable node is %d",
                 (long long)shape_memory_per_node(shape, layout->nodes), matched->most);
        break;
    default:
        text_put(reason, PLAN_REASON_SIZE, "the nodes do not meet its constraint %s",
                 shape->constraint);
    }
}

/* Why a node of the partition is of no use to the job now, or NULL if it is or may not be used. */
static const char *name_absence(const struct layout *layout, const struct node_match *matched,
                                int place)
{
    const struct trial *trial = layout->trial;
    const struct snapshot_node *node = &trial->snapshot->nodes[place];
    if (nodeset_has(&trial->unheard, place))
        return text_list_has(node->partitions, layout->partition->name) ? node->state : NULL;
    if (!nodeset_has(&layout->members, place) || nodeset_has(&matched->at_hand, place))
        return NULL;
    if (!nodeset_has(&matched->suitable, place))
        return "unsuitable";
    if (nodeset_has(&trial->usable, place))
        return "running other jobs";
    return node->usable ? "left out" : node->state;
}

/* For a layout that only the nodes' states keep from running. */
static void explain_absences(char *reason, const struct layout *layout,
                             const struct node_match *matched)
{
    const struct trial *trial = layout->trial;
    int at_hand = nodeset_count(&matched->at_hand);
    struct nodeset required = nodeset_common(&matched->at_hand, &trial->required);
    const char *are_ready = "can take work";
    if (trial->placement->counts_jobs)
        are_ready = at_hand == 1 ? "is free" : "are free";
    if (at_hand < layout->nodes)
        text_put(reason, PLAN_REASON_SIZE, "needs %d node%s, %d %s", layout->nodes,
                 plural(layout->nodes), at_hand, are_ready);
    else if (nodeset_count(&required) < trial->required_count)
        text_put(reason, PLAN_REASON_SIZE, "needs every node of its --nodelist");
    else
        text_put(reason, PLAN_REASON_SIZE, "needs more nodes of a kind that its constraint counts");
    const char *states[NODES_MAX];
    for (int i = 0; i < trial->snapshot->node_count; i++)
        states[i] = name_absence(layout, matched, i);
    char crowding[CROWDING_TEXT_SIZE];
    struct nodeset crowded = nodeset_common(&matched->suitable, &trial->crowded);
    crowding_describe(crowding, &crowded, trial->snapshot);
    NODESET_FOREACH (place, &crowded)
        states[place] = crowding;
    absences_append(reason, PLAN_REASON_SIZE, states, trial->snapshot);
}

/* A node that has yet to be heard may be what a variant lacks. */
static void name_unheard(char *reason, const struct trial *trial)
{
    const char *states[NODES_MAX];
    for (int i = 0; i < trial->snapshot->node_count; i++)
        states[i] = nodeset_has(&trial->unheard, i) ? trial->snapshot->nodes[i].state : NULL;
    absences_append(reason, PLAN_REASON_SIZE, states, trial->snapshot);
}

static void explain(char *reason, const struct layout *layout, const struct node_match *matched)
{
    const struct trial *trial = layout->trial;
    int nodes = layout->nodes;
    int suitable = nodeset_count(&matched->suitable);
    if (matched->possible)
        explain_absences(reason, layout, matched);
    else if (suitable > 0 && suitable < nodes)
        text_put(reason, PLAN_REASON_SIZE, "needs %d nodes; the cluster has %d that suit it", nodes,
                 suitable);
    else if (nodeset_count(&trial->required) < trial->required_count)
        text_put(reason, PLAN_REASON_SIZE, "--nodelist has a node that slurm-eros does not manage");
    else if (suitable > 0 && trial->required_count > 0)
        text_put(reason, PLAN_REASON_SIZE, "cannot run on exactly %d node%s that include %.*s",
                 nodes, plural(nodes), PLAN_REASON_SIZE, trial->placement->required_nodes);
    else
        explain_unsuitable(reason, layout, matched);
}

static bool partition_allows(const struct layout *layout, char *reason)
{
    const struct snapshot_partition *partition = layout->partition;
    const struct shape *shape = layout->trial->shape;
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

/*
 * More nodes can help only if each then needs fewer CPUs, and no more than some node has, or to
 * take in the required ones. The largest size also gives the reason if none does.
 */
static int next_size(const struct layout *layout, int most_nodes)
{
    const struct trial *trial = layout->trial;
    int before = shape_cpus_per_node(trial->shape, layout->nodes);
    int nodes = layout->nodes + 1;
    for (; nodes <= most_nodes && nodes != trial->required_count; nodes++) {
        int cpus = shape_cpus_per_node(trial->shape, nodes);
        if (cpus < before && (cpus <= trial->most_cpus || nodes == most_nodes))
            break;
    }
    return nodes;
}

/* With links, each group of well linked nodes is a way of its own. */
static void add_needs(struct needs *needs, const struct layout *layout,
                      const struct node_match *matched)
{
    struct trial *trial = layout->trial;
    struct need need = {layout->nodes, nodeset_common(&matched->suitable, &trial->expected),
                        trial->required};
    if (trial->match.quota_count > 0 || !has_enough(layout, &need.pool))
        return;
    if (!shape_needs_links(trial->shape) && needs->count < NEEDS_MAX)
        needs->items[needs->count++] = need;
    struct nodeset group;
    while (shape_needs_links(trial->shape) && needs->count < NEEDS_MAX &&
           clique_find(&group, &need, &trial->forecasting)) {
        needs->items[needs->count++] = (struct need){need.count, group, need.required};
        NODESET_FOREACH (node, &group)
            nodeset_put(&need.pool, node, false);
    }
}

static enum verdict judge_layout(struct finding *finding, const struct layout *layout,
                                 struct node_match *matched, bool explains)
{
    struct trial *trial = layout->trial;
    count_reading(matched, layout);
    struct nodeset crowded = nodeset_common(&matched->suitable, &trial->crowded);
    finding->meets_crowding |= matched->possible && nodeset_count(&crowded) > 0;
    struct need need = {layout->nodes, matched->at_hand, trial->required};
    if (matched->runnable && (!shape_needs_links(trial->shape) ||
                              clique_find(&finding->group, &need, &trial->running))) {
        finding->at_hand = matched->at_hand;
        return NOW;
    }
    if (matched->runnable && finding->unmeasured[0] == finding->unmeasured[1])
        clique_explain(finding->reason, sizeof finding->reason, finding->unmeasured, &need,
                       &trial->explaining);
    else if (explains)
        explain(finding->reason, layout, matched);
    if (explains)
        finding->at_hand = matched->at_hand;
    if (matched->possible && finding->needs)
        add_needs(finding->needs, layout, matched);
    /* Links are measured again, so a poor one rules nothing out for good. */
    return matched->possible ? LATER : NEVER;
}

/* Returns the better of `verdict` and what this partition allows. */
static enum verdict judge_partition(struct finding *finding, struct layout *layout,
                                    enum verdict verdict)
{
    struct trial *trial = layout->trial;
    const struct snapshot *snapshot = trial->snapshot;
    NODESET_FOREACH (place, &trial->allowed)
        nodeset_put(&layout->members, place,
                    text_list_has(snapshot->nodes[place].partitions, layout->partition->name));
    layout->nodes = MIN(MAX(trial->shape->nodes, 1), INT_MAX - 1);
    int most_nodes = MAX(layout->nodes, MIN(trial->shape->max_nodes, snapshot->node_count));
    for (; layout->nodes <= most_nodes; layout->nodes = next_size(layout, most_nodes)) {
        struct node_match matched = count_hardware(layout);
        for (layout->reading = 0; layout->reading < trial->match.readings; layout->reading++) {
            if (++trial->layouts > LAYOUTS_MAX)
                return verdict;
            enum verdict here = judge_layout(finding, layout, &matched, verdict == NEVER);
            verdict = MAX(verdict, here);
            if (verdict == NOW)
                return NOW;
        }
    }
    return verdict;
}

enum verdict judge_variant(struct finding *finding, const struct shape *shape,
                           const struct placement *placement, const struct snapshot *snapshot)
{
    struct trial trial = {.shape = shape, .placement = placement, .snapshot = snapshot};
    prepare(&trial);
    enum verdict verdict = NEVER;
    TEXT_PUT(finding->reason, "no managed node is in its partition");
    for (int i = 0; i < snapshot->partition_count && verdict != NOW && trial.layouts <= LAYOUTS_MAX;
         i++) {
        struct layout layout = {.trial = &trial, .partition = &snapshot->partitions[i]};
        char spare[PLAN_REASON_SIZE];
        if (partition_is_among(layout.partition, placement->partitions) &&
            partition_allows(&layout, verdict == NEVER ? finding->reason : spare))
            verdict = judge_partition(finding, &layout, verdict);
    }
    if (verdict == NEVER && trial.layouts > LAYOUTS_MAX)
        TEXT_PUT(finding->reason, "can be laid out in over %d ways; give it --nodes", LAYOUTS_MAX);
    else if (verdict == NEVER && nodeset_count(&trial.unheard) > 0)
        name_unheard(finding->reason, &trial);
    return verdict;
}

void list_needs(struct needs *needs, const struct shape *shape, const struct placement *placement,
                const struct snapshot *snapshot)
{
    needs->count = 0;
    judge_variant(&(struct finding){.needs = needs}, shape, placement, snapshot);
}
