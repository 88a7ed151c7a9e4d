/*
 * A long report keeps the controller's lock for a tenth of a second, and any user may ask for many.
 * So they take turns, and each leaves the lock to the heartbeats for as long as the last one had
 * it.
 */
#ifndef EROS_EROSD_REPORTS_THROTTLE_H
#define EROS_EROSD_REPORTS_THROTTLE_H

#include "erosd/state/controller.h"

/* Holds the controller's lock until the end of the enclosing block. */
#define HOLD_THROTTLED(controller)                                                                 \
    AUTO(throttle_end)                                                                             \
    __attribute__((unused)) struct controller *throttled = throttle_begin(controller)

struct controller *throttle_begin(struct controller *controller);
void throttle_end(struct controller **controller);

#endif
