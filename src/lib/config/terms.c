#include "lib/config/terms.h"

#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/config/time_words.h"

static const struct hours whole_week = {1, {{.days = 1, .length = 7 * DAY_MINUTES}}};

static const struct {
    enum yield use;
    const char *name;
    const char *spellings;
} uses[] = {
    {YIELD_GPU, "gpu", "gpu|gpus"},
    {YIELD_MEMORY, "memory", "memory|mem|ram"},
    {YIELD_CPU, "cpu", "cpu|cpus"},
    {YIELD_KEYBOARD, "keyboard", "keyboard|mouse"},
};

static bool is_only(const char *text, const char *words)
{
    return take_word(&text, words) && !*skip_blanks(text);
}

int lend_hours_parse(const char *text, struct lend_hours *lend_hours, struct error *error)
{
    struct lend_hours read = {0};
    if (!TEXT_PUT(read.text, "%s", skip_blanks(text)))
        return fail(error, "it is longer than %d characters", SETTING_MAX - 1);
    if (!is_only(text, "never")) {
        if (hours_parse(text, &read.hours, error) < 0)
            return -1;
        if (read.hours.count == 0)
            return fail(error, "it names no hours; write 'always' or 'never' for those");
    }
    for (char *tab = read.text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    *lend_hours = hours_are_within(&whole_week, &read.hours) ? (struct lend_hours){0} : read;
    return 0;
}

const char *lend_hours_text(const struct lend_hours *lend_hours)
{
    return *lend_hours->text ? lend_hours->text : "always";
}

bool lend_hours_are_within(const struct lend_hours *inner, const struct lend_hours *outer)
{
    return !*outer->text || (*inner->text && hours_are_within(&inner->hours, &outer->hours));
}

static bool are_both_open(const struct hours *one, const struct hours *other, int minute)
{
    int64_t time = FIRST_MONDAY + 60 * minute;
    return hours_include(one, time) && hours_include(other, time);
}

/* `minute` counts from Monday's start. */
static void append_moment(char *text, size_t size, const char *before, int minute)
{
    text_append(text, size, "%s%s %02d:%02d", before, day_names[minute / DAY_MINUTES % 7],
                minute / 60 % 24, minute % 60);
}

struct lend_hours lend_hours_shared(const struct lend_hours *one, const struct lend_hours *other)
{
    if (lend_hours_are_within(one, other))
        return *one;
    if (lend_hours_are_within(other, one))
        return *other;
    struct lend_hours shared = {.text = "never"};
    for (int start = 0; start < 7 * DAY_MINUTES; start++) {
        if (!are_both_open(&one->hours, &other->hours, start) ||
            are_both_open(&one->hours, &other->hours, start - 1))
            continue;
        int end = start;
        while (are_both_open(&one->hours, &other->hours, end))
            end++;
        char text[2 * SETTING_MAX];
        TEXT_PUT(text, "%s", shared.hours.count > 0 ? shared.text : "");
        append_moment(text, sizeof text, *text ? "; " : "", start);
        append_moment(text, sizeof text, "-", end);
        /* The text may be too long, or be read as more, since a whole day can run on. */
        struct lend_hours longer;
        if (lend_hours_parse(text, &longer, &(struct error){0}) == 0 &&
            lend_hours_are_within(&longer, one) && lend_hours_are_within(&longer, other))
            shared = longer;
    }
    return shared;
}

int yield_parse(const char *text, unsigned *yield_to, struct error *error)
{
    unsigned named = 0;
    if (is_only(text, "none|nothing")) {
        *yield_to = 0;
        return 0;
    }
    while (*skip_blanks(text)) {
        size_t i = 0;
        while (i < COUNT_OF(uses) && !take_word(&text, uses[i].spellings))
            i++;
        if (i < COUNT_OF(uses))
            named |= uses[i].use;
        else if (!named || !take_word(&text, ",|;|+|/|&|and|or"))
            return fail(error, "'%s' does not start with a kind of use", skip_blanks(text));
    }
    if (!named)
        return fail(error, "it names nothing");
    *yield_to = named;
    return 0;
}

const char *yield_text(char text[YIELD_TEXT_SIZE], unsigned yield_to)
{
    text_put(text, YIELD_TEXT_SIZE, "%s", yield_to ? "" : "none");
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        if (yield_to & uses[i].use)
            text_append(text, YIELD_TEXT_SIZE, "%s%s", *text ? ", " : "", uses[i].name);
    return text;
}

static bool read_lend_hours(const char *value, void *field)
{
    return lend_hours_parse(value, field, &(struct error){0}) == 0;
}

static bool read_yield(const char *value, void *field)
{
    return yield_parse(value, field, &(struct error){0}) == 0;
}

const struct setting_kind setting_lend_hours = {read_lend_hours, "always, never, or " HOURS_FORM};
const struct setting_kind setting_yield = {read_yield, YIELD_FORM};
