#include <sys/param.h>

#include "cli/forecast/report.h"
#include "cli/show.h"
#include "cli/table.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/config/time_words.h"
#include "lib/forecast/caption.h"
#include "lib/forecast/trace.h"

#define ABREAST 3 /* weeks, of 24 columns each */
#define HORIZONS_MAX 5
#define WEEKS_MAX 6 /* two rows of them fill a screen */

static const char *const shades[] = {"·", "░", "▒", "▓", "█"};

/* What comes before a week's columns, in a line that starts with `label`. */
static void print_margin(int place, const char *label)
{
    printf(place == 0 ? "%-4s" : "  ", label);
}

static void print_captions(const json_object *const *weeks, int count, int64_t now)
{
    for (int i = 0; i < count; i++) {
        char title[CAPTION_SIZE];
        print_margin(i, "");
        printf(i + 1 < count ? "%-24.24s" : "%.24s\n", week_title(title, weeks[i]));
    }
    for (int i = 0; i < count; i++) {
        char clock[CAPTION_SIZE];
        print_margin(i, "");
        printf(i + 1 < count ? "%-24s" : "%s\n", week_clock(clock, weeks[i], now));
    }
    for (int i = 0; i < count; i++) {
        print_margin(i, "");
        printf(i + 1 < count ? "%-24s" : "%s\n", "0     6     12    18");
    }
}

static void print_abreast(const json_object *const *weeks, int count, int64_t now)
{
    print_captions(weeks, count, now);
    for (int day = 0; day < 7; day++) {
        for (int i = 0; i < count; i++) {
            print_margin(i, day_names[day]);
            for (int hour = 24 * day; hour < 24 * (day + 1); hour++)
                fputs(shades[week_shade(weeks[i], hour)], stdout);
        }
        putchar('\n');
    }
    putchar('\n');
}

static void print_weeks(const json_object *weeks, int64_t now)
{
    const json_object *row[ABREAST];
    int known = 0;
    JSON_FOREACH (week, weeks) {
        if (!json_child(week, "chances"))
            continue;
        row[known++ % ABREAST] = week;
        if (known % ABREAST == 0)
            print_abreast(row, ABREAST, now);
    }
    if (known % ABREAST > 0)
        print_abreast(row, known % ABREAST, now);
    if (known > 0) {
        printf("Chance of being on and free:");
        for (int shade = 0; shade < SHADES; shade++)
            printf(" %s %s", shades[shade], shade_names[shade]);
        puts("\n");
    }
    JSON_FOREACH (week, weeks) {
        char title[CAPTION_SIZE];
        char line[2 * CAPTION_SIZE];
        TEXT_PUT(line, "%s: too little history, %d of %d hours.", week_title(title, week),
                 (int)json_integer(week, "hours_seen"), LEAST_HOURS);
        if (!json_child(week, "chances"))
            print_wrapped(0, line);
    }
    if (known < (int)json_count(weeks))
        putchar('\n');
}

static void describe_prospect(char *text, size_t size, const json_object *goal)
{
    char time[QUANTITY_SIZE];
    const char *state = json_text(goal, "state");
    const char *reason = json_text(goal, "reason");
    if (json_child(goal, "likely_in"))
        text_put(text, size, "within %s", duration_text(time, json_integer(goal, "likely_in")));
    else if (text_equal(state, "later"))
        text_put(text, size, "not within a week");
    else if (text_equal(state, "too_little_history"))
        text_put(text, size, "too little history");
    else
        text_put(text, size, "%s%s%s", text_equal(state, "no_forecast") ? "no forecast" : state,
                 *reason ? ": " : "", reason);
}

static void print_goals(const json_object *goals, const json_object *within)
{
    size_t count = MIN(json_count(within), HORIZONS_MAX);
    char texts[HORIZONS_MAX][QUANTITY_SIZE + 3];
    char first[48];
    char last[256];
    const char *cells[HORIZONS_MAX + 3] = {json_child(json_at(goals, 0), "variant") ? "VARIANT"
                                                                                    : "NODES ON"};
    for (size_t i = 0; i < count; i++) {
        char time[QUANTITY_SIZE];
        TEXT_PUT(texts[i], "IN %s", duration_text(time, json_object_get_int(json_at(within, i))));
        cells[i + 1] = texts[i];
    }
    cells[count + 1] = "LIKELY";
    struct libscols_table *table = table_create(cells);
    cells[0] = first;
    cells[count + 1] = last;
    JSON_FOREACH (goal, goals) {
        const json_object *chances = json_child(goal, "chances");
        TEXT_PUT(first, "%s", json_text(goal, "variant"));
        if (!*first)
            TEXT_PUT(first, "%d", (int)json_integer(goal, "nodes"));
        /* Nothing about an owner is certain, so 99% is the most. */
        for (size_t i = 0; i < count; i++)
            TEXT_PUT(texts[i], chances ? "%.0f%%" : "-",
                     MIN(100 * json_object_get_double(json_at(chances, i)), 99));
        describe_prospect(last, sizeof last, goal);
        table_add(table, cells);
    }
    table_print(table);
}

static void print_terms(const json_object *terms, int64_t now)
{
    JSON_FOREACH (entry, terms) {
        char line[4 * SETTING_MAX];
        char time[QUANTITY_SIZE];
        TEXT_PUT(line, "%s is lent: %s.", json_text(entry, "node"), json_text(entry, "lend_hours"));
        if (json_child(entry, "paused_until"))
            TEXT_APPEND(line, " Its pause ends in %s.",
                        duration_text(time, json_integer(entry, "paused_until") - now));
        print_wrapped(0, line);
    }
}

static void print_wakeable(const json_object *nodes)
{
    AUTO_FREE char *names = json_count(nodes) > 0 ? name_nodes(nodes) : NULL;
    AUTO_FREE char *line =
        names ? text_format("Wakes are not counted: a job may have %s woken.", names) : NULL;
    if (line)
        print_wrapped(0, line);
}

void forecast_print(const json_object *report, bool every_week)
{
    const json_object *weeks = json_child(report, "weeks");
    bool is_cut = !every_week && json_count(weeks) > WEEKS_MAX;
    AUTO_JSON json_object *joint = json_object_new_array();
    json_append(joint, json_object_get(json_at(weeks, json_count(weeks) - 1)));
    print_weeks(is_cut ? joint : weeks, json_integer(report, "now"));
    print_goals(json_child(report, "goals"), json_child(report, "within"));
    if (!is_cut)
        print_terms(json_child(report, "terms"), json_integer(report, "now"));
    print_wakeable(json_child(report, "wakeable"));
    if (is_cut)
        puts("'eros forecast --nodes NAMES' draws those nodes' own weeks.");
}
