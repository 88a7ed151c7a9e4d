/* Inside sbatch: whether a folder of this host is the controller's folder of that name. */
#ifndef EROS_PLUGINS_SPANK_SHARING_H
#define EROS_PLUGINS_SPANK_SHARING_H

#include "lib/base/json.h"

/* Fails with the cause unless it is. On the controller and inside an #EROS job, it asks nobody. */
int sharing_check(const char *folder, struct error *error);
/* The JSON in erosd's whole HTTP reply, unless that reports a failure. */
json_object *sharing_parse_reply(const char *reply, struct error *error);

#endif
