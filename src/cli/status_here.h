/* `eros status` for a machine's owner, in words that assume no Slurm. */
#ifndef EROS_CLI_STATUS_HERE_H
#define EROS_CLI_STATUS_HERE_H

#include "lib/base/json.h"

/* Prints what agent/summary.h describes, on one screen. */
void print_status_here(const json_object *summary);

#endif
