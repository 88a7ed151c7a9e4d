/*
 * Whether the owner is using a card, and how much room it leaves for a job. This feeds what the
 * driver says to lib/gpu/card_use.h, which decides, and keeps what that has learnt over a restart.
 */
#ifndef EROS_AGENT_OWNER_CARD_H
#define EROS_AGENT_OWNER_CARD_H

#include "agent/host/jobs.h"
#include "agent/state/agent.h"

struct card_findings {
    bool is_wanted;   /* others are over a limit at this look, if only for a moment */
    double next_look; /* in seconds */
};

/* These two are for the one thread that watches the cards. */
void card_recover(const struct agent *agent);
/* Sets or clears CONDITION_BUSY. Fails only for a faulty card. With no `nvml` there is no card. */
int card_look(struct agent *agent, const struct nvml *nvml, bool node_works,
              struct card_findings *findings, struct error *error);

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
