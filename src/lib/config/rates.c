#include "lib/config/rates.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

/* Below this a connection would time out between two pieces. */
#define LEAST_BITS_PER_SECOND 100000

/* Returns what follows the longest run of leading words that is a rate, or NULL. */
static const char *take_rate(const char *text, int64_t *bits_per_second)
{
    char words[SETTING_MAX];
    for (size_t end = strlen(text); end > 0; end--)
        if ((!text[end] || isblank((unsigned char)text[end])) &&
            TEXT_PUT(words, "%.*s", (int)end, text) && parse_rate(words, bits_per_second))
            return text + end;
    return NULL;
}

static const char *take_direction(const char *text, struct rate_rule *rule)
{
    static const struct {
        const char *word;
        enum direction direction;
    } words[] = {{"down", DOWN}, {"download", DOWN}, {"in", DOWN},
                 {"up", UP},     {"upload", UP},     {"out", UP}};
    text += strspn(text, " \t");
    size_t length = strcspn(text, " \t");
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strlen(words[i].word) == length && strncasecmp(text, words[i].word, length) == 0) {
            rule->applies[words[i].direction] = true;
            return text + length;
        }
    rule->applies[DOWN] = rule->applies[UP] = true;
    return text;
}

/* A piece is a rule, or more hours for the rule before it, whose hours so far are in `hours`. */
static bool read_piece(const char *piece, struct rates *rates, char hours[2 * SETTING_MAX])
{
    struct rate_rule rule = {0};
    const char *rest = take_rate(piece, &rule.bits_per_second);
    if (rest) {
        if (rates->count == RATE_RULES_MAX || rule.bits_per_second < LEAST_BITS_PER_SECOND)
            return false;
        text_put(hours, 2 * (size_t)SETTING_MAX, "%s", take_direction(rest, &rule));
        rates->rules[rates->count++] = rule;
    } else if (rates->count > 0 && rates->rules[rates->count - 1].hours.count > 0 && *hours) {
        text_append(hours, 2 * (size_t)SETTING_MAX, ", %s", piece);
    } else {
        return false;
    }
    return hours_parse(hours, &rates->rules[rates->count - 1].hours, &(struct error){0}) == 0;
}

static bool read_rates(const char *value, void *field)
{
    struct rates *rates = field;
    char pieces[SETTING_MAX];
    char hours[2 * SETTING_MAX] = "";
    char *position;
    bool on;
    if ((parse_switch(value, &on) && !on) || strcasecmp(value, "none") == 0) {
        rates->count = 0;
        return true;
    }
    if (!TEXT_PUT(pieces, "%s", value))
        return false;
    for (const char *piece = strtok_r(pieces, ",;", &position); piece;
         piece = strtok_r(NULL, ",;", &position))
        if (!read_piece(piece + strspn(piece, " \t"), rates, hours))
            return false;
    return true;
}

const struct setting_kind setting_rates = {
    read_rates, "none, or up to eight rates from 100kbit, each with its unit and then, if need be, "
                "down or up and hours, such as '5Mbit up 08:00-23:00, 50Mbit'"};

double rates_at(const struct rates *rates, enum direction direction, int64_t local_time)
{
    double lowest = INFINITY;
    for (int i = 0; i < rates->count; i++) {
        const struct rate_rule *rule = &rates->rules[i];
        double rate = (double)rule->bits_per_second / 8;
        if (rate < lowest && rule->applies[direction] &&
            (rule->hours.count == 0 || hours_include(&rule->hours, local_time)))
            lowest = rate;
    }
    return lowest;
}
