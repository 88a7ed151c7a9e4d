/* `eros forecast`. Its report is JSON, from which the screen and the picture are both drawn. */
#ifndef EROS_CLI_FORECAST_REPORT_H
#define EROS_CLI_FORECAST_REPORT_H

#include "lib/base/json.h"

struct forecast_request {
    const char *script; /* or NULL */
    const char *nodes;  /* comma-separated, or NULL for all */
    int within;         /* seconds, or 0 */
    int since;          /* seconds that the timeline goes back */
};

json_object *forecast_report(const struct forecast_request *request, struct error *error);
/* Of many nodes it draws only the joint week, unless `every_week`. */
void forecast_print(const json_object *report, bool every_week);

#endif
