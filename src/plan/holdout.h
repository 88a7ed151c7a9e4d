/* `#EROS wait`: whether a job that could run holds out for a better variant. */
#ifndef EROS_PLAN_HOLDOUT_H
#define EROS_PLAN_HOLDOUT_H

#include "plan/planner.h"

/* Sets `awaited` and `outlook` in a plan whose `available` is known. */
void consider_holding_out(struct plan *plan, const struct ladder *ladder,
                          const struct placement *placement, const struct snapshot *snapshot);

#endif
