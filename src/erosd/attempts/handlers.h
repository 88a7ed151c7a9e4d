/* What launchers and agents ask about an attempt. */
#ifndef EROS_EROSD_ATTEMPTS_HANDLERS_H
#define EROS_EROSD_ATTEMPTS_HANDLERS_H

#include "lib/net/server.h"

/* From eros-launch. */
int handle_begin(void *context, struct request *request, struct error *error);
int handle_verdict(void *context, struct request *request, struct error *error);

/* From eros-agent. */
int handle_staged(void *context, struct request *request, struct error *error);
int handle_interrupt(void *context, struct request *request, struct error *error);
int handle_stopped(void *context, struct request *request, struct error *error);
int handle_log(void *context, struct request *request, struct error *error);
int handle_outputs(void *context, struct request *request, struct error *error);
int handle_checkpoint(void *context, struct request *request, struct error *error);

#endif
