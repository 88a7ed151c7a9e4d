#include "lib/config/moment.h"

#include <string.h>

#include "lib/config/time_words.h"

#define FILLER "at|on|,"
#define YEARS_MAX 9

/* The first day that could be meant, and how to go on to the next if its time has passed. */
struct day {
    struct tm date;
    bool is_given;
    int days_to_next;
    int years_to_next;
};

static bool take_iso_date(const char **text, struct tm *date)
{
    const char *at = *text;
    int year;
    int month;
    int day;
    if (!take_number(&at, 4, 4, &year) || !take_word(&at, "-|/|.") ||
        !take_number(&at, 1, 2, &month) || !take_word(&at, "-|/|.") ||
        !take_number(&at, 1, 2, &day))
        return false;
    take_word(&at, "T");
    *date = (struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *text = at;
    return true;
}

static bool take_day_of_month(const char **text, int *day)
{
    if (!take_number(text, 1, 2, day) || **text == ':')
        return false;
    take_word(text, "st|nd|rd|th");
    return true;
}

/* "Jan 5" or "5 January 2027". */
static bool take_named_date(const char **text, struct day *day)
{
    const char *at = *text;
    int month;
    int day_of_month;
    int year;
    bool is_month_first = take_month(&at, &month);
    if (!take_day_of_month(&at, &day_of_month) || (!is_month_first && !take_month(&at, &month)))
        return false;
    day->date.tm_mon = month;
    day->date.tm_mday = day_of_month;
    take_word(&at, ",");
    if (take_number(&at, 4, 4, &year))
        day->date.tm_year = year - 1900;
    else
        day->years_to_next = 1;
    *text = at;
    return true;
}

static void add_days(struct tm *date, int days)
{
    date->tm_mday += days;
    timegm(date);
}

static bool take_day(const char **text, struct day *day)
{
    int weekday;
    if (take_word(text, "tomorrow")) {
        add_days(&day->date, 1);
    } else if (take_weekday(text, &weekday)) {
        add_days(&day->date, (weekday + 1 - day->date.tm_wday + 7) % 7);
        day->days_to_next = 7;
    } else {
        return take_word(text, "today") || take_iso_date(text, &day->date) ||
               take_named_date(text, day);
    }
    return true;
}

static time_t time_on(struct tm date, int minutes)
{
    date.tm_hour = minutes / 60;
    date.tm_min = minutes % 60;
    date.tm_sec = 0;
    date.tm_isdst = -1;
    return mktime(&date);
}

static bool exists(struct tm date)
{
    struct tm normal = date;
    timegm(&normal);
    return normal.tm_mon == date.tm_mon && normal.tm_mday == date.tm_mday;
}

static int refuse(const char *text, struct error *error)
{
    return fail(error,
                "'%s' is not a time; write one such as 18:00, 6pm, 'tomorrow 9:00', Monday, "
                "'Jan 5' or 2030-01-05",
                text);
}

int moment_parse(const char *text, time_t now, time_t *moment, struct error *error)
{
    struct tm today;
    localtime_r(&now, &today);
    struct day day = {.date = today};
    struct time_of_day time = {0, TIME_NAMED};
    const char *at = text;
    day.is_given = take_day(&at, &day);
    take_word(&at, FILLER);
    const char *time_text = at;
    bool has_time = take_time_of_day(&at, &time);
    bool has_minutes = strcspn(time_text, ":.") < (size_t)(at - time_text);
    take_word(&at, FILLER);
    if (!day.is_given)
        day.is_given = take_day(&at, &day);
    if (*skip_blanks(at) || (!day.is_given && !has_time))
        return refuse(text, error);
    if (time.style == TIME_PLAIN && !has_minutes)
        return fail(error, "'%s' could be in the morning or the evening; add am or pm", text);
    if (time_on(day.date, time.minutes) <= now) {
        day.date.tm_year += day.years_to_next;
        if (!day.is_given || day.days_to_next)
            add_days(&day.date, day.is_given ? day.days_to_next : 1);
    }
    if (!exists(day.date))
        return fail(error, "'%s' is not a date in the calendar", text);
    if (day.date.tm_year > today.tm_year + YEARS_MAX)
        return fail(error, "'%s' is over %d years away", text, YEARS_MAX);
    *moment = time_on(day.date, time.minutes);
    return *moment > now ? 0 : fail(error, "'%s' has passed", text);
}

const char *moment_text(char text[MOMENT_SIZE], time_t moment)
{
    struct tm local;
    *text = '\0';
    if (localtime_r(&moment, &local))
        strftime(text, MOMENT_SIZE, "%a %F %R %Z", &local);
    return text;
}
