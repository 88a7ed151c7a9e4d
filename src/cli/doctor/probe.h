/* Whether TCP ports answer from this host. */
#ifndef EROS_CLI_DOCTOR_PROBE_H
#define EROS_CLI_DOCTOR_PROBE_H

#include "lib/base/json.h"

/* A probe that is yet to run. With port 0 the name is only looked up. */
json_object *probe_create(const char *host, int port);

/*
 * Runs an array of probes at once, for two seconds at most besides the lookups. Each gains its
 * numeric "address" and, if it fails, an "error" and the flag "refused".
 */
void probes_run(json_object *probes);

#endif
