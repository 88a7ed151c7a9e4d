/*
 * When a job's batch host is lost, its slurmstepd here would spend some 20 s trying to reach the
 * dead srun, and the job could not restart meanwhile. This makes those connections fail at once.
 */
#ifndef EROS_AGENT_HOST_RESET_H
#define EROS_AGENT_HOST_RESET_H

#include "lib/base/json.h"

/*
 * It touches only sockets that the job's present slurmstepd processes hold to these hosts, and
 * stops when they have exited, or after half a minute. No route or firewall rule is changed.
 */
void reset_connections(int64_t job_id, json_object *hosts);

#endif
