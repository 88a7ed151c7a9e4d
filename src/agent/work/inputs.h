/* Brings a job's inputs into its work folder, or its environments into the cache. */
#ifndef EROS_AGENT_WORK_INPUTS_H
#define EROS_AGENT_WORK_INPUTS_H

#include "agent/work/tasks.h"

/* The record also names the outputs, which may have to be made safe with erosd out of reach. */
json_object *inputs_load_record(struct work *work, struct error *error);

/* Also notes what erosd needs to send the next such job here. */
int inputs_fetch(struct work *work, struct error *error);
/* Lets the cache evict the attempt's environments. */
void inputs_unpin(struct local_attempt *attempt);

#endif
