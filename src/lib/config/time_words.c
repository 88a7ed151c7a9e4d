#include "lib/config/time_words.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/words.h"

const char *const day_names[7] = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};

const char *skip_blanks(const char *text)
{
    for (;;) {
        text += strspn(text, " \t");
        if (odd_space_length(text) == 0)
            return text;
        text += odd_space_length(text);
    }
}

bool take_word(const char **text, const char *words)
{
    const char *start = skip_blanks(*text);
    while (*words) {
        size_t length = strcspn(words, "|");
        if (strncasecmp(start, words, length) == 0 &&
            !(isalpha((unsigned char)words[length - 1]) && isalpha((unsigned char)start[length]))) {
            *text = start + length;
            return true;
        }
        words += length + (words[length] == '|');
    }
    return false;
}

bool take_number(const char **text, int least_digits, int most_digits, int *number)
{
    const char *start = skip_blanks(*text);
    size_t length = strspn(start, "0123456789");
    if (length < (size_t)least_digits || length > (size_t)most_digits)
        return false;
    *number = (int)strtol(start, NULL, 10);
    *text = start + length;
    return true;
}

static bool take_named_time(const char **text, struct time_of_day *time)
{
    if (take_word(text, "noon|midday"))
        *time = (struct time_of_day){DAY_MINUTES / 2, TIME_NAMED};
    else if (take_word(text, "midnight"))
        *time = (struct time_of_day){DAY_MINUTES, TIME_NAMED};
    else
        return false;
    return true;
}

bool take_time_of_day(const char **text, struct time_of_day *time)
{
    const char *at = skip_blanks(*text);
    bool has_leading_zero = *at == '0';
    int hour;
    int minute = 0;
    if (!take_number(&at, 1, 2, &hour))
        return take_named_time(text, time);
    if ((*at == ':' || *at == '.') && isdigit((unsigned char)at[1])) {
        at++;
        if (!take_number(&at, 2, 2, &minute) || minute >= 60)
            return false;
    }
    bool is_pm = take_word(&at, "pm|p.m.|p.m");
    if (is_pm || take_word(&at, "am|a.m.|a.m")) {
        if (hour < 1 || hour > 12)
            return false;
        *time = (struct time_of_day){(hour % 12 + 12 * is_pm) * 60 + minute, TIME_AM_PM};
    } else {
        bool is_plain = hour <= 12 && !has_leading_zero;
        *time = (struct time_of_day){hour * 60 + minute, is_plain ? TIME_PLAIN : TIME_24_HOURS};
    }
    if (time->minutes > DAY_MINUTES)
        return false;
    *text = at;
    return true;
}

static bool take_name(const char **text, const char *const *names, int count, int *index)
{
    for (*index = 0; *index < count; ++*index)
        if (take_word(text, names[*index])) {
            *text += **text == '.' && (*text)[1] != '.';
            return true;
        }
    return false;
}

bool take_weekday(const char **text, int *day)
{
    static const char *const names[] = {
        "mo|mon|monday|mondays",
        "tu|tue|tues|tuesday|tuesdays",
        "we|wed|weds|wednesday|wednesdays",
        "th|thu|thur|thurs|thursday|thursdays",
        "fr|fri|friday|fridays",
        "sa|sat|saturday|saturdays",
        "su|sun|sunday|sundays",
    };
    return take_name(text, names, COUNT_OF(names), day);
}

bool take_month(const char **text, int *month)
{
    static const char *const names[] = {
        "jan|january",  "feb|february", "mar|march",  "apr|april",          "may",
        "jun|june",     "jul|july",     "aug|august", "sep|sept|september", "oct|october",
        "nov|november", "dec|december",
    };
    return take_name(text, names, COUNT_OF(names), month);
}
