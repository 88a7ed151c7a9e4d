/* Decides which sleeping nodes the waiting jobs need. */
#ifndef EROS_EROSD_PLANNING_WAKE_FOR_JOBS_H
#define EROS_EROSD_PLANNING_WAKE_FOR_JOBS_H

#include "erosd/state/controller.h"

/*
 * Starts wakes for each job that cannot run on the nodes that are on. Such a job then holds out
 * for the best variant that waking can give it, until those wakes succeed or fail. Then
 * starts them for each job, plain ones too, that waits in the queue for a GPU.
 */
int wake_for_jobs(struct controller *controller, struct error *error);

/* Whether a job that asks for this has nodes woken for want of room. */
bool shape_wakes_nodes(const struct shape *shape, bool is_ours);

#endif
