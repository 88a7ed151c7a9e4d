#ifndef EROS_CONTROLLER_PROMOTE_H
#define EROS_CONTROLLER_PROMOTE_H

#include "controller/attempt.h"

/*
 * Interrupts a running attempt of a job with "#EROS promote" if a better variant could start at
 * once, on nodes that have stayed on for PromoteAfter. Call with the lock held.
 */
void consider_promotion(struct controller *controller, struct attempt *attempt,
                        const struct job *job);

#endif
