/* The routes behind the reports of the eros command. */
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
