#include "kg/times.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

/* Only spellings that cannot be misread. A time of day may follow, and is dropped. */
static bool parse_date(const char *text, int32_t *day)
{
    static const char *const forms[] = {
        "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y.%m.%d.", "%Y년%m월%d일", "%d %b %Y", "%b %d, %Y",
        "%b %d %Y", "%d-%b-%Y", "%Y-%m",    "%Y/%m",     "%Y년%m월",     "%b %Y"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm date = {.tm_mday = 1};
        const char *rest = strptime(text, forms[i], &date);
        int day_of_month = date.tm_mday;
        const char *followers = strstr(forms[i], "%d") ? "T " : "";
        if (!rest || !strchr(followers, *rest) || date.tm_year + 1900 < 1000)
            continue;
        *day = (int32_t)(timegm(&date) / 86400);
        return date.tm_mday == day_of_month;
    }
    return false;
}

int time_parse(const char *text, enum time_form *form, int32_t *time, struct error *error)
{
    *form = TIME_NONE;
    *time = 0;
    if (!text[0] || (!isdigit((unsigned char)text[0]) &&
                     text_list_has("NA,N/A,NaN,nan,NaT,NULL,null,None,\\N", text)))
        return 0;
    char *end;
    double number = strtod(text, &end);
    /* "2014.0" is how pandas writes a year, but "2.000" may be a thousands separator. */
    const char *point = strchr(text, '.');
    if (!*end && fabs(number) <= INT32_MAX && number == floor(number) &&
        (!point || end - point != 4)) {
        *form = TIME_NUMBER;
        *time = (int32_t)number;
        return 0;
    }
    if (!*end && fabs(number) > INT32_MAX)
        return fail(error, "the time '%s' is past the limit of %d; write it in a larger unit", text,
                    INT32_MAX);
    *form = TIME_DATE;
    if (parse_date(text, time))
        return 0;
    return fail(error, "cannot be sure of the time '%s'; write a whole number, or YYYY-MM-DD",
                text);
}

struct shown_time time_show(enum time_form form, int32_t time)
{
    struct shown_time shown;
    struct tm date;
    if (form == TIME_DATE)
        strftime(shown.text, sizeof shown.text, "%F", gmtime_r(&(time_t){time * 86400LL}, &date));
    else
        TEXT_PUT(shown.text, "%d", time);
    return shown;
}
