/* Forecasts for the jobs that may hold out, which the planner then finds in the snapshot. */
#ifndef EROS_EROSD_PLANNING_FORECASTS_H
#define EROS_EROSD_PLANNING_FORECASTS_H

#include "erosd/state/controller.h"

/* Adds them to a snapshot's document. Only the reconciler calls it, without the lock. */
int add_forecasts(json_object *document, struct controller *controller, struct error *error);

#endif
