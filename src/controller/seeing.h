/* The routes behind `eros why`, `eros metrics` and `eros doctor`. */
#ifndef EROS_CONTROLLER_SEEING_H
#define EROS_CONTROLLER_SEEING_H

#include "net/server.h"

int handle_why(void *context, struct request *request, struct error *error);
int handle_metrics(void *context, struct request *request, struct error *error);
int handle_checkup(void *context, struct request *request, struct error *error);
/* An agent's answer to a checkup. */
int handle_facts(void *context, struct request *request, struct error *error);

#endif
