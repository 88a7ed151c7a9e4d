#include "lib/planner/crowding.h"

#include <sys/param.h>

#include "lib/base/text.h"

#define ORDINARY_MIB 1280 /* the driver's 450 or so, and a desktop's 400 to 800 */
#define CONTEXT_MIB 512   /* with less, CUDA may not even start */

static int room_mib(int vram_mib, int taken_mib)
{
    return (int)MAX((int64_t)vram_mib - taken_mib, 0);
}

bool card_is_crowded(const struct shape *shape, int vram_mib, int taken_mib)
{
    return shape->gpus_per_node > 0 && taken_mib > ORDINARY_MIB &&
           room_mib(vram_mib, taken_mib) < MAX(shape->vram_mib, CONTEXT_MIB);
}

struct nodeset crowded_nodes(const struct shape *shape, const struct snapshot *snapshot)
{
    struct nodeset crowded = {0};
    for (int i = 0; i < snapshot->node_count; i++) {
        const struct snapshot_node *node = &snapshot->nodes[i];
        if (card_is_crowded(shape, node->vram_mib, node->vram_taken_mib))
            nodeset_put(&crowded, i, true);
    }
    return crowded;
}

void crowding_describe(char text[CROWDING_TEXT_SIZE], const struct nodeset *crowded,
                       const struct snapshot *snapshot)
{
    int most_mib = 0;
    NODESET_FOREACH (place, crowded) {
        const struct snapshot_node *node = &snapshot->nodes[place];
        most_mib = MAX(most_mib, room_mib(node->vram_mib, node->vram_taken_mib));
    }
    /* Rounded down, or it might seem to be enough. */
    text_put(text, CROWDING_TEXT_SIZE, "crowded, with %s%d.%d GiB of GPU memory free",
             nodeset_count(crowded) > 1 ? "at most " : "", most_mib / 1024,
             most_mib % 1024 * 10 / 1024);
}
