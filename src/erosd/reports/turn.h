/*
 * A long report keeps the controller's lock for a tenth of a second, and any user may ask for many.
 * So they take turns, and each leaves the lock to the heartbeats for as long as the last one had
 * it.
 */
#ifndef EROS_EROSD_REPORTS_TURN_H
#define EROS_EROSD_REPORTS_TURN_H

#include "erosd/state/controller.h"

/* Holds the controller's lock until the end of the enclosing block. */
#define HOLD_IN_TURN(controller)                                                                   \
    AUTO(report_turn_end)                                                                          \
    __attribute__((unused)) struct controller *in_turn = report_turn_await(controller)

struct controller *report_turn_await(struct controller *controller);
void report_turn_end(struct controller **controller);

#endif
