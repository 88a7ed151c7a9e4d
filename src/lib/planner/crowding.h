/*
 * A card is crowded for a job if programs outside Slurm leave less free than its --vram. What other
 * jobs hold does not count, since they give it back before this one gets the card.
 *
 * No card in a desktop is ever wholly free, and scripts ask for 8G to mean a card of 8 GB. So what
 * the driver and an ordinary desktop take crowds out nobody.
 */
#ifndef EROS_PLANNER_CROWDING_H
#define EROS_PLANNER_CROWDING_H

#include "lib/config/snapshot.h"
#include "lib/job/shape.h"

#define CROWDING_TEXT_SIZE 64
#define CROWDED_REASON "others have left too little of the GPU's memory free"

bool card_is_crowded(const struct shape *shape, int vram_mib, int taken_mib);
struct nodeset crowded_nodes(const struct shape *shape, const struct snapshot *snapshot);

/* To follow "hb5u is" or "these are". */
void crowding_describe(char text[CROWDING_TEXT_SIZE], const struct nodeset *crowded,
                       const struct snapshot *snapshot);

#endif
