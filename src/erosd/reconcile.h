/* Compares Slurm with what should be and mends the difference, for ever. */
#ifndef EROS_EROSD_RECONCILE_H
#define EROS_EROSD_RECONCILE_H

#include "erosd/state/controller.h"

/* Both take the struct controller. The first is a thread that never ends. */
void *reconcile_run(void *argument);
bool reconcile_is_running(void *context);

#endif
