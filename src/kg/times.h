/* The time of a triple: a whole number as written, or a date as days since 1970. */
#ifndef EROS_KG_TIMES_H
#define EROS_KG_TIMES_H

#include <stdint.h>

#include "lib/base/error.h"

enum time_form {
    TIME_NONE,
    TIME_NUMBER,
    TIME_DATE,
};

struct shown_time {
    char text[32];
};

/* An empty text, or one such as NA, is TIME_NONE and 0. A month is its first day. */
int time_parse(const char *text, enum time_form *form, int32_t *time, struct error *error);

struct shown_time time_show(enum time_form form, int32_t time);

#endif
