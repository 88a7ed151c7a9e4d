/* Takes the nodes' traffic records, and answers `eros traffic`. */
#ifndef EROS_EROSD_NETWORK_TRAFFIC_H
#define EROS_EROSD_NETWORK_TRAFFIC_H

#include "erosd/state/attempts.h"
#include "lib/net/server.h"

#define TRAFFIC_TEXT_SIZE 1024

/* Fails only without memory: a damaged ledger costs the reports, and stops no job. */
int traffic_open(struct controller *controller, struct error *error);

int handle_traffic_records(void *context, struct request *request, struct error *error);
int handle_traffic_report(void *context, struct request *request, struct error *error);

/* Call these with the controller's lock held. */

/* True while a node holds the attempt's traffic back; the text then says so in sentences. */
bool traffic_explain(char *text, size_t size, const struct controller *controller,
                     const struct attempt *attempt);
/* What srun is to run before each task, or NULL if none of its nodes counts sockets. */
const char *traffic_task_prolog(const struct controller *controller, const struct attempt *attempt);

#endif
