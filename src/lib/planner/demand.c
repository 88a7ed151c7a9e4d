#include "lib/planner/demand.h"

#include "lib/base/cleanup.h"
#include "lib/planner/match.h"

static int best_variant(const struct variants *variants, const struct placement *placement,
                        const struct snapshot *snapshot)
{
    struct plan plan;
    struct placement impatient = *placement;
    impatient.patience = 0;
    plan_job(&plan, variants, &impatient, snapshot);
    return plan.chosen;
}

int plan_wakes(const struct variants *variants, const struct placement *placement,
               const struct snapshot *snapshot, enum prospect *prospects)
{
    AUTO_FREE struct snapshot_node *nodes = calloc(snapshot->node_count + 1, sizeof *nodes);
    if (!nodes)
        return NO_VARIANT;
    struct snapshot hoped = *snapshot;
    hoped.nodes = nodes;
    for (int i = 0; i < hoped.node_count; i++) {
        nodes[i] = snapshot->nodes[i];
        nodes[i].usable |= prospects[i] == PROSPECT_WAKING;
    }
    int expected = best_variant(variants, placement, &hoped);
    for (int i = 0; i < hoped.node_count; i++)
        nodes[i].usable |= prospects[i] == PROSPECT_WAKEABLE;
    int best = best_variant(variants, placement, &hoped);
    /* Leaving out the last first means that the first in eros.conf are woken first. */
    for (int i = hoped.node_count - 1; best != NO_VARIANT && best != expected && i >= 0; i--) {
        if (prospects[i] != PROSPECT_WAKEABLE)
            continue;
        nodes[i].usable = false;
        const struct shape *shape = &variants->items[best].shape;
        if (judge_variant(&(struct finding){0}, shape, placement, &hoped) != NOW) {
            nodes[i].usable = true;
            prospects[i] = PROSPECT_WAKING;
        }
    }
    return best;
}
