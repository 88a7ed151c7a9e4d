/* Whether the owner is using a card, and the figures by which the agent tells. */
#ifndef EROS_AGENT_OWNER_CARD_H
#define EROS_AGENT_OWNER_CARD_H

#include "agent/host/jobs.h"
#include "agent/state/agent.h"

/*
 * An array with an object for each card, as of the last look; empty without a real card.
 *
 *   total_mib, free_mib
 *   room_mib            what would be free without Slurm's jobs; --vram goes by this
 *   others_mib          what programs outside Slurm hold
 *   busy_mib            above which that is the owner's use
 *   others_load         their load on any engine, in percent; left out if the driver does not tell
 *   others_video_load   the part of it that is video
 *   idle_load           the desktop's own, as learnt; left out if BusyLoad is set
 *   busy_load           above which others_load is the owner's use
 *   jobs                [{id, memory_mib, load}], for those of `jobs` that are on this card
 *
 * It asks nothing of the driver, and does not take the agent's lock.
 */
json_object *card_figures(const struct host_jobs *jobs);

#endif
