/* Whose credentials munge has refused. Such a host cannot say so itself. */
#ifndef EROS_NET_REFUSALS_H
#define EROS_NET_REFUSALS_H

#include "lib/base/json.h"

void refusals_note(const char *address, const char *reason);

/* A new array of the last 1024 peers: "address", the latest "reason" and its time, "at". */
json_object *server_refusals(void);

/* "behind" or "ahead of" if munge has just refused that peer for its clock, else NULL. */
const char *refusals_skew_of(const char *address);

#endif
