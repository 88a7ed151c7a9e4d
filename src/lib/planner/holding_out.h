/*
 * `#EROS wait`: whether a job that could run holds out for a better variant. It does if that
 * variant's nodes are starting, or if the forecast gives them an even chance within the wait.
 */
#ifndef EROS_PLANNER_HOLDING_OUT_H
#define EROS_PLANNER_HOLDING_OUT_H

#include "lib/planner/planner.h"

/* Sets `awaited`, `holding_note` and the reason for `available` in a plan that has the rest. */
void consider_holding_out(struct plan *plan, const struct variants *variants,
                          const struct placement *placement, const struct snapshot *snapshot);

#endif
