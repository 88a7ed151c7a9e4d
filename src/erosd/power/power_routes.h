/* Requests to wake a node or put it to sleep. */
#ifndef EROS_EROSD_POWER_POWER_ROUTES_H
#define EROS_EROSD_POWER_POWER_ROUTES_H

#include "lib/net/server.h"

/* From the eros command. */
int handle_wake(void *context, struct request *request, struct error *error);

/* From Slurm's power-saving hooks, which run as SlurmUser. */
int handle_resume_hook(void *context, struct request *request, struct error *error);
int handle_resume_fail_hook(void *context, struct request *request, struct error *error);
int handle_suspend_hook(void *context, struct request *request, struct error *error);

#endif
