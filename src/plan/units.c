#include "plan/units.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"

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
    do {
        double part = take_quantity(&text, units, COUNT_OF(units));
        if (part < 0)
            return false;
        total += part;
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
    int first_unit = has_days ? 0 : count == 3 ? 1 : 2;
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

int nearest_gibibytes(int mebibytes)
{
    return (int)(((int64_t)mebibytes + 512) / 1024);
}
