/*
 * An attempt as the database has it: one JSON object, whose keys are the names of its fields. So to
 * rename a field is to change the format.
 */
#ifndef EROS_EROSD_STATE_ATTEMPT_ROW_H
#define EROS_EROSD_STATE_ATTEMPT_ROW_H

#include "erosd/machine/attempt.h"

json_object *attempt_to_row(const struct attempt *attempt);
/* Reads a row of any version. NULL without memory, or for one that is no attempt. */
struct attempt *attempt_from_row(const json_object *row);

/* Completes an attempt from a row of a database of version 2, which had no catalogue. */
void attempt_migrate(struct attempt *attempt, const json_object *row);

#endif
