#include "lib/base/units.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

struct unit {
    const char *spellings; /* separated by spaces */
    double factor;
};

static bool is_one_of(const char *word, size_t length, const char *spellings)
{
    while (*spellings) {
        size_t span = strcspn(spellings, " ");
        if (span == length && strncasecmp(word, spellings, length) == 0)
            return true;
        spellings += span + (spellings[span] == ' ');
    }
    return false;
}

/* Reads a number and its unit, and moves past them. Negative if there are none. */
static double take_quantity(const char **text, const struct unit *units, size_t unit_count)
{
    char *end;
    double number = strtod(*text, &end);
    if (end == *text || end != *text + strspn(*text, "0123456789."))
        return -1;
    const char *word = end + strspn(end, " ");
    size_t length = 0;
    while (isalpha((unsigned char)word[length]))
        length++;
    *text = word + length + strspn(word + length, " ");
    if (length == 0)
        return **text ? -1 : number;
    for (size_t i = 0; i < unit_count; i++)
        if (is_one_of(word, length, units[i].spellings))
            return number * units[i].factor;
    return -1;
}

static bool round_up(double value, int *result)
{
    if (value < 0 || value >= INT_MAX)
        return false;
    *result = (int)value + (value > (int)value);
    return true;
}

bool parse_count(const char *text, int least, int most, int *count)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || value < least || value > most)
        return false;
    *count = (int)value;
    return true;
}

bool parse_mebibytes(const char *text, int *mebibytes)
{
    static const struct unit units[] = {
        {"k kb kib", 1.0 / 1024}, {"m mb mib", 1}, {"g gb gib", 1024}, {"t tb tib", 1024 * 1024}};
    double size = take_quantity(&text, units, COUNT_OF(units));
    return !*text && round_up(size, mebibytes);
}

bool parse_duration(const char *text, int *seconds)
{
    static const struct unit units[] = {{"s sec secs second seconds", 1},
                                        {"m min mins minute minutes", 60},
                                        {"h hr hrs hour hours", 3600},
                                        {"d day days", 86400}};
    double total = 0;
    double bare = 1; /* what a number without a unit counts: minutes in "1h30" */
    do {
        const char *unit = strpbrk(text, "smhdSMHD");
        double part = take_quantity(&text, units, COUNT_OF(units));
        if (part < 0)
            return false;
        total += unit ? part : part * bare;
        int letter = unit ? tolower((unsigned char)*unit) : 0;
        if (letter == 'd')
            bare = 3600;
        else if (letter == 'h')
            bare = 60;
        else
            bare = 1;
    } while (*text);
    return round_up(total, seconds);
}

bool parse_time_limit(const char *text, int *minutes)
{
    if (is_one_of(text, strlen(text), "unlimited infinite -1")) {
        *minutes = MINUTES_UNLIMITED;
        return true;
    }
    double fields[4];
    int count = 0;
    bool has_days = false;
    for (char *end;; text = end + 1) {
        if (!isdigit((unsigned char)*text) || count == 3 + has_days)
            return false;
        fields[count++] = (double)strtol(text, &end, 10);
        if (!*end)
            break;
        if (*end == '-' && count == 1)
            has_days = true;
        else if (*end != ':')
            return false;
    }
    static const double seconds_in[] = {86400, 3600, 60, 1};
    int first_unit = 2;
    if (has_days)
        first_unit = 0;
    else if (count == 3)
        first_unit = 1;
    double seconds = 0;
    for (int i = 0; i < count; i++)
        seconds += fields[i] * seconds_in[first_unit + i];
    if (!round_up(seconds / 60, minutes))
        return false;
    if (*minutes == 0)
        *minutes = MINUTES_UNLIMITED;
    return true;
}

bool parse_switch(const char *text, bool *on)
{
    *on = is_one_of(text, strlen(text), "yes true on 1");
    return *on || is_one_of(text, strlen(text), "no false off 0");
}

bool parse_period(const char *text, int *seconds)
{
    int minutes;
    if (*text && isalpha((unsigned char)text[strlen(text) - 1]))
        return parse_duration(text, seconds) && *seconds > 0;
    if ((!strchr(text, '-') && strchr(text, ':') == strrchr(text, ':')) ||
        !parse_time_limit(text, &minutes) || minutes > INT_MAX / 60)
        return false;
    *seconds = 60 * minutes;
    return true;
}

bool parse_wait(const char *text, int *seconds)
{
    return parse_period(text, seconds) && *seconds <= WAIT_SECONDS_MAX;
}

/* The bits in what follows a rate's prefix, or 0. A lone b tells only beside a capital. */
static int bits_in(const char *unit, const char *prefix)
{
    size_t length = strcspn(unit, "/");
    if (unit[length] && !is_one_of(unit + length, strlen(unit + length), "/s /sec /second"))
        return 0;
    if (length == 0)
        return unit > prefix && !*unit;
    if (is_one_of(unit, length, "bit bits") || strcmp(unit, "bps") == 0)
        return 1;
    if (is_one_of(unit, length, "byte bytes") || strcmp(unit, "Bps") == 0 ||
        (length == 1 && *unit == 'B'))
        return 8;
    return length == 1 && *unit == 'b' && isupper((unsigned char)*prefix);
}

bool parse_rate(const char *text, int64_t *bits_per_second)
{
    static const char prefixes[] = "kmgt";
    char *end;
    double rate = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789."))
        return false;
    const char *prefix = end + strspn(end, " ");
    const char *place = *prefix ? strchr(prefixes, tolower((unsigned char)*prefix)) : NULL;
    bool binary = place && tolower((unsigned char)prefix[1]) == 'i';
    for (const char *step = prefixes; place && step <= place; step++)
        rate *= binary ? 1024 : 1000;
    rate *= bits_in(prefix + (place != NULL) + binary, prefix);
    if (rate < 1 || rate > 1e15)
        return false;
    *bits_per_second = (int64_t)(rate + 0.5); /* NOLINT(bugprone-incorrect-roundings): positive */
    return true;
}

bool parse_latency(const char *text, int *microseconds)
{
    static const struct unit units[] = {
        {"us usec microseconds", 1}, {"ms msec milliseconds", 1e3}, {"s sec second seconds", 1e6}};
    if (!*text || !isalpha((unsigned char)text[strlen(text) - 1]))
        return false;
    double time = take_quantity(&text, units, COUNT_OF(units));
    /* 1.1 * 1000 is a shade over 1100. */
    return !*text && round_up(time - 1e-6, microseconds);
}

static const char *scaled_text(char text[QUANTITY_SIZE], double value, const char *const *units)
{
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    text_put(text, QUANTITY_SIZE, "%.3g %s", value, *units);
    return text;
}

const char *rate_text(char text[QUANTITY_SIZE], double bits_per_second)
{
    return scaled_text(text, bits_per_second,
                       (const char *[]){"bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s", NULL});
}

const char *size_text(char text[QUANTITY_SIZE], double bytes)
{
    return scaled_text(text, bytes, (const char *[]){"B", "kB", "MB", "GB", "TB", "PB", NULL});
}

const char *latency_text(char text[QUANTITY_SIZE], double microseconds)
{
    return scaled_text(text, microseconds, (const char *[]){"us", "ms", "s", NULL});
}

const char *duration_text(char text[QUANTITY_SIZE], int64_t seconds)
{
    static const struct unit units[] = {{"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}};
    const struct unit *unit = units;
    while (unit->factor > 1 && (double)seconds < unit->factor)
        unit++;
    int64_t size = (int64_t)unit->factor;
    text_put(text, QUANTITY_SIZE, "%lld%s", (long long)(seconds / size), unit->spellings);
    int64_t rest = size > 1 ? seconds % size / (int64_t)unit[1].factor : 0;
    if (rest > 0)
        text_append(text, QUANTITY_SIZE, "%lld%s", (long long)rest, unit[1].spellings);
    return text;
}

int nearest_gibibytes(int mebibytes)
{
    return (int)(((int64_t)mebibytes + 512) / 1024);
}
