/* A relay sends one magic packet for each reply, and a node may have to be told to sleep again. */
#ifndef EROS_EROSD_POWER_PACE_H
#define EROS_EROSD_POWER_PACE_H

#include "erosd/state/controller.h"

/* Has such nodes call every second. A step of the reconciler, without the lock. */
int set_paces(struct controller *controller, struct error *error);

#endif
