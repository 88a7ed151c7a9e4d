#ifndef EROS_CLI_TRAFFIC_H
#define EROS_CLI_TRAFFIC_H

#include "lib/base/json.h"

/* Prints erosd's report for people. */
void traffic_print(const json_object *report);

#endif
