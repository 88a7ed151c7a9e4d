/* Draws each node's states over time, and above them the attempts that it ran. */
#ifndef EROS_FORECAST_TIMELINE_H
#define EROS_FORECAST_TIMELINE_H

#include "lib/base/json.h"

extern const char timeline_style[];

/* Takes the report's "timeline", and returns how far down it has drawn. Times are local. */
double timeline_draw(FILE *out, const json_object *timeline, double top);

#endif
