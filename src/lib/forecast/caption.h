/* The words and shades of a week of the report, which the screen and the picture share. */
#ifndef EROS_FORECAST_CAPTION_H
#define EROS_FORECAST_CAPTION_H

#include "lib/base/json.h"

#define CAPTION_SIZE 72
#define SHADES 5

extern const char *const shade_names[SHADES];

/* "hb5u" or "Both together", and "now Fri 23:40 UTC+9". Each returns `text`. */
const char *week_title(char text[CAPTION_SIZE], const json_object *week);
const char *week_clock(char text[CAPTION_SIZE], const json_object *week, int64_t now);
int week_shade(const json_object *week, int hour);

#endif
