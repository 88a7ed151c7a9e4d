/* Draws the forecast, from the same JSON as the screen's table. */
#ifndef EROS_FORECAST_PICTURE_H
#define EROS_FORECAST_PICTURE_H

#include "lib/base/json.h"

/* The report of `eros forecast` as SVG, for the caller to free. NULL without memory. */
char *picture_draw(const json_object *report);

#endif
