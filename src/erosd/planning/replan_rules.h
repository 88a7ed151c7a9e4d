/*
 * What re-planning decides for one pending job. These ask nothing of Slurm and change nothing;
 * replan.c sends the updates that follow from them.
 */
#ifndef EROS_EROSD_PLANNING_REPLAN_RULES_H
#define EROS_EROSD_PLANNING_REPLAN_RULES_H

#include "erosd/state/controller.h"

/* The planner's choice, unless the job must wait for nodes to wake or for its own results. */
void replan_choose(struct plan *plan, const struct job *job, const struct snapshot *snapshot);

/* Whether Slurm has the job in another shape than this variant's, with this constraint. */
bool replan_must_reshape(const struct job *job, int variant, const char *constraint);

/* An update cannot unset a field, so a variant without time or memory is given the default. */
struct shape replan_shape(const struct job *job, int variant, const struct snapshot *snapshot);

/* The generic resources on each node, for an update that gives the job this shape. */
void replan_gres(char gres[GRES_MAX], const struct job *job, const struct shape *shape);

/* The start time that the job should be given, which may be PARKED_UNTIL, or 0 to leave it. */
time_t replan_begin_time(const struct controller *controller, const struct job *job,
                         const struct plan *plan, time_t now);

#endif
