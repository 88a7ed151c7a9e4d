/*
 * The routes behind the reports of the eros command. Each answers from what erosd holds in memory
 * and in its database, and asks Slurm nothing, so it works while slurmctld is away. The replies are
 * JSON, and the command lays them out.
 *
 * Any user may ask. So each report obeys Slurm's PrivateData, and the long ones are throttled
 * (throttle.h), since they hold the lock that heartbeats need.
 */
#ifndef EROS_EROSD_REPORTS_HANDLERS_H
#define EROS_EROSD_REPORTS_HANDLERS_H

#include "lib/net/server.h"

int handle_status(void *context, struct request *request, struct error *error);
int handle_job(void *context, struct request *request, struct error *error);
int handle_snapshot(void *context, struct request *request, struct error *error);
int handle_why(void *context, struct request *request, struct error *error);
int handle_metrics(void *context, struct request *request, struct error *error);

/* GET /v1/nodes/NAME/history/SINCE */
int handle_node_history(void *context, struct request *request, struct error *error);
/* GET /v1/history/SINCE: the attempts that have lasted beyond it. */
int handle_attempt_history(void *context, struct request *request, struct error *error);

int handle_checkup(void *context, struct request *request, struct error *error);
/* An agent's answer to a checkup. */
int handle_facts(void *context, struct request *request, struct error *error);

#endif
