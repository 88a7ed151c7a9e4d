#ifndef EROS_CONTROLLER_RECONCILE_H
#define EROS_CONTROLLER_RECONCILE_H

#include "controller/controller.h"

/* Compares Slurm with what should be and mends the difference, for ever. */
_Noreturn void reconcile_forever(struct controller *controller);

#endif
