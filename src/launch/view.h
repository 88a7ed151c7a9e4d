/* Has spank/eros show the job's files at their own paths: see lib/config/job_view.h. */
#ifndef EROS_LAUNCH_VIEW_H
#define EROS_LAUNCH_VIEW_H

#include <limits.h>

#include "lib/base/json.h"

/*
 * Gives the folder to start the script in, and sets HOME. That folder is in scratch, with a line in
 * the log, if the node cannot show it at the submit directory's path.
 */
int view_enter(char start[PATH_MAX], const json_object *record, const json_object *attempt,
               struct error *error);

#endif
