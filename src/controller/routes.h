/* erosd's HTTP interface. Each handler's context is the struct controller. */
#ifndef EROS_CONTROLLER_ROUTES_H
#define EROS_CONTROLLER_ROUTES_H

#include "net/server.h"

extern const struct route controller_routes[];

/* From eros-launch. */
int handle_begin(void *context, struct request *request, struct error *error);
int handle_verdict(void *context, struct request *request, struct error *error);

/* From eros-agent. */
int handle_heartbeat(void *context, struct request *request, struct error *error);
int handle_staged(void *context, struct request *request, struct error *error);
int handle_interrupt(void *context, struct request *request, struct error *error);
int handle_stopped(void *context, struct request *request, struct error *error);
int handle_log(void *context, struct request *request, struct error *error);
int handle_outputs(void *context, struct request *request, struct error *error);
int handle_checkpoint(void *context, struct request *request, struct error *error);
int handle_blob_get(void *context, struct request *request, struct error *error);
int handle_blob_put(void *context, struct request *request, struct error *error);

/* From Slurm's power-saving hooks, which run as SlurmUser. */
int handle_resume_hook(void *context, struct request *request, struct error *error);
int handle_resume_fail_hook(void *context, struct request *request, struct error *error);
int handle_suspend_hook(void *context, struct request *request, struct error *error);

/* From the eros command. */
int handle_wake(void *context, struct request *request, struct error *error);
int handle_status(void *context, struct request *request, struct error *error);
int handle_job(void *context, struct request *request, struct error *error);
int handle_snapshot(void *context, struct request *request, struct error *error);

/* Reads what a * in the route matched as a number from 0. */
int route_number(const struct request *request, int index, int64_t *number, struct error *error);

#endif
