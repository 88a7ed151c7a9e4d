/*
 * A semicolon ends a clause. A clause is read into items, each some days or a span of the day.
 * They form groups: days, and then the spans that hold on them. What remains is to decide what a
 * comma means, and a text that people would read in two ways is refused.
 */
#include <sys/param.h>

#include "lib/config/hours.h"
#include "lib/config/time_words.h"

#define ITEMS_MAX 48
#define WORKDAYS 0x1f
#define WEEKEND 0x60
#define ALL_DAYS 0x7f
#define WEEK_MINUTES (7 * DAY_MINUTES)
#define DASH "-|\u2010|\u2011|\u2012|\u2013|\u2014|\u2212|~|..|to|until|till|through|thru"
#define COMMA ",|&|+|and"

struct item {
    unsigned days; /* 0 for a span */
    int from;
    int length;
    bool follows_comma;
};

struct clause {
    struct item items[ITEMS_MAX];
    int count;
};

/* A run of a clause's items. */
struct run {
    const struct item *first;
    const struct item *end;
};

static int add_span(struct hours *hours, unsigned days, int from, int length, struct error *error)
{
    if (hours->count == SPANS_MAX)
        return fail(error, "there may be at most %d spans", SPANS_MAX);
    hours->spans[hours->count++] =
        (struct hours_span){(uint16_t)days, (uint16_t)from, (uint16_t)length};
    return 0;
}

static bool take_days(const char **text, unsigned *days)
{
    int first;
    int last;
    if (take_word(text, "weekdays|weekday|workdays"))
        *days = WORKDAYS;
    else if (take_word(text, "weekends|weekend"))
        *days = WEEKEND;
    else if (take_word(text, "daily|every day|everyday|always|24/7"))
        *days = ALL_DAYS;
    else if (take_weekday(text, &first))
        *days = 1U << first;
    else
        return false;
    const char *at = *text;
    if (__builtin_popcount(*days) == 1 && take_word(&at, DASH) && take_weekday(&at, &last)) {
        for (int day = __builtin_ctz(*days); day != last; day = (day + 1) % 7)
            *days |= 1U << (day + 1) % 7;
        *text = at;
    }
    return true;
}

static int check_times(struct time_of_day from, struct time_of_day until, struct error *error)
{
    bool has_am_pm = from.style == TIME_AM_PM || until.style == TIME_AM_PM;
    bool has_plain = from.style == TIME_PLAIN || until.style == TIME_PLAIN;
    if ((has_am_pm && has_plain) || (from.style == TIME_PLAIN && until.style == TIME_NAMED) ||
        (from.style == TIME_NAMED && from.minutes < DAY_MINUTES && until.style == TIME_PLAIN))
        return fail(error, "a time could be in the morning or the evening; add am or pm to it");
    return 0;
}

/* Returns 1 if it has taken one, and 0 if there is none. */
static int take_span(const char **text, struct item *item, struct error *error)
{
    const char *at = *text;
    struct time_of_day from;
    struct time_of_day until;
    if (take_word(text, "all day|all-day|allday")) {
        item->length = DAY_MINUTES;
        return 1;
    }
    if (!take_time_of_day(&at, &from) || !take_word(&at, DASH) || !take_time_of_day(&at, &until))
        return 0;
    if (check_times(from, until, error) < 0)
        return -1;
    if (from.minutes == until.minutes || from.minutes - until.minutes == DAY_MINUTES)
        return fail(error, "a span ends as it starts; for a whole day, write 0-24");
    /* "9-5" is a working day to some, and twenty hours to others. */
    if (from.style == TIME_PLAIN && until.style == TIME_PLAIN && until.minutes < from.minutes)
        return fail(error, "a span could end on that day or the next; use am and pm, or 24 hours");
    item->from = from.minutes % DAY_MINUTES;
    item->length = until.minutes - item->from;
    if (item->length <= 0)
        item->length += DAY_MINUTES;
    *text = at;
    return 1;
}

/* "Fri 18:00 - Mon 08:00". Returns as take_span() does. */
static int take_long_span(const char **text, struct hours *hours, struct error *error)
{
    const char *at = *text;
    int first;
    int last;
    struct time_of_day from;
    struct time_of_day until;
    if (!take_weekday(&at, &first) || !take_time_of_day(&at, &from) || !take_word(&at, DASH) ||
        !take_weekday(&at, &last) || !take_time_of_day(&at, &until))
        return 0;
    int start = first * DAY_MINUTES + from.minutes;
    int length = (last * DAY_MINUTES + until.minutes - start + WEEK_MINUTES) % WEEK_MINUTES;
    if (length == 0)
        return fail(error, "a span ends as it starts");
    if (check_times(from, until, error) < 0 ||
        add_span(hours, 1U << first, from.minutes, length, error) < 0)
        return -1;
    *text = at;
    return 1;
}

static int take_item(const char **text, struct item *item, struct error *error)
{
    if (take_days(text, &item->days))
        return 0;
    int taken = take_span(text, item, error);
    if (taken == 0)
        return fail(error, "'%s' does not start with a day or a span of time", skip_blanks(*text));
    return MIN(taken, 0);
}

static int take_clause(const char **text, struct clause *clause, struct hours *hours,
                       struct error *error)
{
    for (clause->count = 0;;) {
        struct item item = {0};
        while (take_word(text, COMMA))
            item.follows_comma = true;
        if (!*skip_blanks(*text) || take_word(text, ";"))
            return 0;
        take_word(text, "on|from|:|/");
        int taken = take_long_span(text, hours, error);
        if (taken != 0)
            return MIN(taken, 0);
        if (clause->count == ITEMS_MAX)
            return fail(error, "it has too many parts");
        if (take_item(text, &item, error) < 0)
            return -1;
        clause->items[clause->count++] = item;
    }
}

/* "18-8 Mon-Fri, Sat-Sun" is "Sat-Sun, Mon-Fri 18-8" from its end. */
static void put_days_first(struct clause *clause)
{
    int first_days = 0;
    while (first_days < clause->count && !clause->items[first_days].days)
        first_days++;
    if (first_days == 0 || first_days == clause->count || clause->items[first_days].follows_comma)
        return;
    const struct clause typed = *clause;
    for (int i = 0; i < typed.count; i++) {
        clause->items[i] = typed.items[typed.count - 1 - i];
        clause->items[i].follows_comma = i > 0 && typed.items[typed.count - i].follows_comma;
    }
}

static struct run take_run(const struct item **next, const struct item *end, bool of_days)
{
    struct run run = {*next, *next};
    while (run.end < end && (run.end->days != 0) == of_days)
        run.end++;
    *next = run.end;
    return run;
}

static unsigned days_of(struct run run)
{
    unsigned days = 0;
    for (const struct item *item = run.first; item < run.end; item++)
        days |= item->days;
    return days;
}

static int add_spans(struct hours *hours, unsigned days, struct run spans, struct error *error)
{
    for (const struct item *span = spans.first; span < spans.end; span++)
        if (add_span(hours, days, span->from, span->length, error) < 0)
            return -1;
    return 0;
}

static int refuse_comma(struct error *error)
{
    return fail(error, "it is unclear on which days the hours hold; give each part its own, as in "
                       "'Mon-Thu 18-8, Sun all day'");
}

/* With a comma between them, days and hours are taken apart only as "nights and weekends". */
static int check_apart(unsigned days, struct run spans, struct error *error)
{
    bool has_night = false;
    for (const struct item *span = spans.first; span < spans.end; span++)
        has_night |= span->from + span->length > DAY_MINUTES;
    return has_night && (days & WORKDAYS) == 0 ? 0 : refuse_comma(error);
}

/* "Mon, Wed, Fri 18-8" is a list. "Sat-Sun, Mon-Fri 18-8" is not: it would name every day. */
static int add_group(struct hours *hours, struct run days, struct run spans, struct error *error)
{
    unsigned all = days_of(days);
    bool has_comma = false;
    bool has_range = false;
    for (const struct item *item = days.first; item < days.end; item++) {
        has_comma |= item > days.first && item->follows_comma;
        has_range |= __builtin_popcount(item->days) > 1;
    }
    if (spans.first->follows_comma) {
        if (check_apart(all, spans, error) < 0 || add_span(hours, all, 0, DAY_MINUTES, error) < 0)
            return -1;
        return add_spans(hours, ALL_DAYS, spans, error);
    }
    if (!has_comma || !has_range || spans.first->length == DAY_MINUTES)
        return add_spans(hours, all, spans, error);
    unsigned last = days.end[-1].days;
    unsigned whole = days_of((struct run){days.first, days.end - 1});
    if (all != ALL_DAYS || (whole & WORKDAYS) != 0)
        return refuse_comma(error);
    if (add_span(hours, whole, 0, DAY_MINUTES, error) < 0)
        return -1;
    return add_spans(hours, last, spans, error);
}

static int add_clause(struct hours *hours, const struct clause *clause, struct error *error)
{
    const struct item *next = clause->items;
    const struct item *end = clause->items + clause->count;
    struct run daily = take_run(&next, end, false);
    if (add_spans(hours, ALL_DAYS, daily, error) < 0)
        return -1;
    while (next < end) {
        struct run days = take_run(&next, end, true);
        struct run spans = take_run(&next, end, false);
        int status;
        if (spans.first < spans.end)
            status = add_group(hours, days, spans, error);
        else if (days.first == daily.end && daily.first < daily.end &&
                 check_apart(days_of(days), daily, error) < 0)
            status = -1;
        else
            status = add_span(hours, days_of(days), 0, DAY_MINUTES, error);
        if (status < 0)
            return -1;
    }
    return 0;
}

static int extend_whole_days(struct hours *hours, struct error *error)
{
    const struct hours typed = *hours;
    const struct hours_span *end = typed.spans + typed.count;
    unsigned whole = 0;
    for (const struct hours_span *span = typed.spans; span < end; span++)
        if (span->from == 0 && span->length == DAY_MINUTES)
            whole |= span->days;
    unsigned days_after = (whole << 1 | whole >> 6) & ~whole;
    for (const struct hours_span *span = typed.spans; span < end; span++) {
        int morning = span->from + span->length - DAY_MINUTES;
        if (morning > 0 && span->length < DAY_MINUTES && span->days & days_after &&
            add_span(hours, span->days & days_after, 0, morning, error) < 0)
            return -1;
    }
    return 0;
}

int hours_parse(const char *text, struct hours *hours, struct error *error)
{
    *hours = (struct hours){0};
    while (*skip_blanks(text)) {
        struct clause clause;
        if (take_clause(&text, &clause, hours, error) < 0)
            return -1;
        put_days_first(&clause);
        if (add_clause(hours, &clause, error) < 0)
            return -1;
    }
    return extend_whole_days(hours, error);
}
