#ifndef EROS_EROSD_PLANNING_REPLAN_H
#define EROS_EROSD_PLANNING_REPLAN_H

#include "erosd/state/controller.h"

/* Gives each of our pending jobs the shape of its best variant and steers it, or makes it wait. */
int replan_jobs(struct controller *controller, struct error *error);

#endif
