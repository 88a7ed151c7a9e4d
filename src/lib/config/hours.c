#include "lib/config/hours.h"

#include <stdlib.h>
#include <string.h>

#define MINUTES_A_DAY (24 * 60)

static bool take_word(const char **text, const char *word)
{
    const char *start = *text + strspn(*text, " \t");
    if (strncasecmp(start, word, strlen(word)) != 0)
        return false;
    *text = start + strlen(word);
    return true;
}

static bool take_digits(const char **text, size_t least, int *number)
{
    size_t length = strspn(*text, "0123456789");
    *number = (int)strtol(*text, NULL, 10);
    *text += length;
    return length >= least && length <= 2;
}

/* `half_day` tells whether the time was written with am or pm. */
static bool take_time(const char **text, int *minutes, bool *half_day)
{
    int hour;
    int minute = 0;
    *text += strspn(*text, " \t");
    if (!take_digits(text, 1, &hour) ||
        ((take_word(text, ":") || take_word(text, ".")) && !take_digits(text, 2, &minute)))
        return false;
    bool afternoon = take_word(text, "pm");
    *half_day = afternoon || take_word(text, "am");
    *minutes = (*half_day ? hour % 12 + 12 * afternoon : hour) * 60 + minute;
    return minute < 60 && *minutes <= MINUTES_A_DAY && (!*half_day || (hour >= 1 && hour <= 12));
}

static bool take_span(const char **text, int *from, int *until)
{
    bool half_days[2];
    if (!take_time(text, from, &half_days[0]) ||
        !(take_word(text, "-") || take_word(text, "\u2013") || take_word(text, "~") ||
          take_word(text, "to")) ||
        !take_time(text, until, &half_days[1]))
        return false;
    /* "9-5pm" could start at nine in the morning or in the evening. */
    return half_days[0] == half_days[1] && *from != *until;
}

bool hours_parse(const char *text, struct hours *hours)
{
    for (hours->count = 0; *(text += strspn(text, ",; \t")); hours->count++)
        if (hours->count == SPANS_MAX ||
            !take_span(&text, &hours->spans[hours->count].from, &hours->spans[hours->count].until))
            return false;
    return true;
}

bool hours_include(const struct hours *hours, int64_t local_time)
{
    int minute = (int)(local_time / 60 % (int64_t)MINUTES_A_DAY);
    for (int i = 0; i < hours->count; i++) {
        int from = hours->spans[i].from;
        int until = hours->spans[i].until;
        if (from < until ? from <= minute && minute < until : from <= minute || minute < until)
            return true;
    }
    return false;
}
