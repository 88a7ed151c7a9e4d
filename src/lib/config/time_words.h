/*
 * The words in which people write days and times of day, in any letter case. Each function skips
 * blanks, and moves `text` on only if it has found what it looks for.
 */
#ifndef EROS_CONFIG_TIME_WORDS_H
#define EROS_CONFIG_TIME_WORDS_H

#include <stdbool.h>

#define DAY_MINUTES (24 * 60)

enum time_style {
    TIME_PLAIN,    /* "9" or "9:30", which some would read as in the evening */
    TIME_24_HOURS, /* "09:30" or "18" */
    TIME_AM_PM,
    TIME_NAMED, /* noon or midnight */
};

struct time_of_day {
    int minutes; /* after midnight, up to DAY_MINUTES */
    enum time_style style;
};

extern const char *const day_names[7]; /* from "Mon" */

/* Returns what follows the blanks at the start of `text`. */
const char *skip_blanks(const char *text);
/* Any one of `words`, which are separated by '|'. A word does not match the start of a longer. */
bool take_word(const char **text, const char *words);
bool take_number(const char **text, int least_digits, int most_digits, int *number);
bool take_time_of_day(const char **text, struct time_of_day *time);
/* Monday is 0. */
bool take_weekday(const char **text, int *day);
/* January is 0. */
bool take_month(const char **text, int *month);

#endif
