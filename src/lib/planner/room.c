#include "lib/planner/room.h"

#include <sys/param.h>

#include "lib/planner/match.h"

/* Whether the job could start on the snapshot's nodes if only these were usable. */
static bool fits_on(struct finding *finding, const struct nodeset *usable,
                    const struct shape *shape, struct placement placement,
                    const struct snapshot *snapshot)
{
    *finding = (struct finding){0};
    placement.usable = usable;
    return judge_variant(finding, shape, &placement, snapshot) == NOW;
}

/* Nodes that are on go first. */
static enum room take_room(const struct nodeset *at_hand, const struct shape *shape,
                           struct snapshot *snapshot)
{
    int wanted = shape->nodes;
    bool takes_waking = false;
    for (int pass = 0; pass < 2; pass++) {
        NODESET_FOREACH (place, at_hand) {
            struct snapshot_node *node = &snapshot->nodes[place];
            if (node->usable != (pass == 0) || wanted-- <= 0)
                continue;
            node->used_cpus += MIN(shape_cpus_per_node(shape, shape->nodes), node->cpus);
            node->used_gpus += MAX(shape->gpus_per_node, 0);
            node->used_memory_mib += (int)MIN(shape_memory_per_node(shape, shape->nodes),
                                              node->memory_mib - node->used_memory_mib);
            takes_waking |= !node->usable;
        }
    }
    return takes_waking ? ROOM_WAKING : ROOM_NOW;
}

enum room room_wake(const struct shape *shape, const struct placement *placement,
                    struct snapshot *snapshot, enum prospect *prospects)
{
    struct placement crowded = *placement;
    crowded.counts_jobs = true;
    struct nodeset usable = {0};
    struct nodeset wakeable = {0};
    for (int i = 0; i < snapshot->node_count; i++) {
        nodeset_put(&usable, i, snapshot->nodes[i].usable || prospects[i] == PROSPECT_WAKING);
        nodeset_put(&wakeable, i, prospects[i] == PROSPECT_WAKEABLE);
    }
    struct finding finding;
    if (fits_on(&finding, &usable, shape, crowded, snapshot))
        return take_room(&finding.at_hand, shape, snapshot);
    usable = nodeset_either(&usable, &wakeable);
    if (!fits_on(&finding, &usable, shape, crowded, snapshot))
        return ROOM_NONE;
    /* Leaving out the last first means that the first in eros.conf are woken first. */
    for (int i = snapshot->node_count - 1; i >= 0; i--) {
        if (!nodeset_has(&wakeable, i))
            continue;
        struct finding without;
        nodeset_put(&usable, i, false);
        if (fits_on(&without, &usable, shape, crowded, snapshot)) {
            finding = without;
        } else {
            nodeset_put(&usable, i, true);
            prospects[i] = PROSPECT_WAKING;
        }
    }
    return take_room(&finding.at_hand, shape, snapshot);
}

/* Of the candidates, the one that has room soonest, or NO_NODE. */
static int find_soonest(const struct nodeset *candidates, const struct nodeset *with_room,
                        const int64_t *ends)
{
    int soonest = NO_NODE;
    NODESET_FOREACH (node, candidates) {
        if (nodeset_has(with_room, node))
            return node;
        if (soonest == NO_NODE || ends[node] < ends[soonest])
            soonest = node;
    }
    return soonest;
}

/* Unless it is told otherwise, Slurm gives a node fewer tasks if another has room for more. */
static bool fits_unevenly(const struct shape *shape, const struct placement *crowded,
                          const struct snapshot *snapshot)
{
    struct shape least = *shape;
    least.tasks = shape->nodes;
    struct finding finding = {0};
    if (shape->tasks <= shape->nodes || judge_variant(&finding, &least, crowded, snapshot) != NOW)
        return false;
    int64_t tasks = 0;
    for (int taken = 0; taken < MAX(shape->nodes, shape->max_nodes); taken++) {
        int roomiest = NO_NODE;
        int most = 0;
        NODESET_FOREACH (place, &finding.at_hand) {
            int free_cpus = snapshot->nodes[place].cpus - MAX(snapshot->nodes[place].used_cpus, 0);
            if (free_cpus > most) {
                roomiest = place;
                most = free_cpus;
            }
        }
        if (roomiest == NO_NODE)
            break;
        nodeset_put(&finding.at_hand, roomiest, false);
        tasks += most / MAX(shape->cpus_per_task, 1);
    }
    return tasks >= shape->tasks;
}

bool room_keep(struct nodeset *kept, struct nodeset *claimed, const struct shape *shape,
               const struct placement *placement, const struct snapshot *snapshot,
               const int64_t *ends)
{
    struct finding idle = {0};
    if (judge_variant(&idle, shape, placement, snapshot) != NOW)
        return false;
    struct nodeset candidates = idle.at_hand;
    NODESET_FOREACH (node, claimed)
        nodeset_put(&candidates, node, false);
    *claimed = nodeset_either(claimed, &idle.at_hand);

    struct placement crowded = *placement;
    crowded.counts_jobs = true;
    struct finding now = {0};
    if (shape->nodes < 2 || judge_variant(&now, shape, &crowded, snapshot) == NOW ||
        fits_unevenly(shape, &crowded, snapshot))
        return false;
    struct nodeset required = snapshot_select(snapshot, placement->required_nodes);
    *kept = nodeset_common(&candidates, &required);
    for (int node = NO_NODE;; nodeset_put(kept, node, true)) {
        if (nodeset_count(kept) >= shape->nodes &&
            fits_on(&idle, kept, shape, *placement, snapshot))
            return true;
        NODESET_FOREACH (picked, kept)
            nodeset_put(&candidates, picked, false);
        if ((node = find_soonest(&candidates, &now.at_hand, ends)) == NO_NODE)
            return false;
    }
}
