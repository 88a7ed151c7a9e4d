/* A time to come, as people type it: "18:00", "6pm", "tomorrow 9:00", "Friday" or "2027-01-05". */
#ifndef EROS_CONFIG_MOMENT_H
#define EROS_CONFIG_MOMENT_H

#include <time.h>

#include "lib/base/error.h"

#define MOMENT_SIZE 48

/* The next such time after `now`, in this process's zone. A day without a time means its start. */
int moment_parse(const char *text, time_t now, time_t *moment, struct error *error);
/* "Fri 2027-01-01 18:00 KST", in this process's zone. Returns `text`. */
const char *moment_text(char text[MOMENT_SIZE], time_t moment);

#endif
