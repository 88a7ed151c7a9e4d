/*
 * What an owner types, and what the agent keeps of it. Each line is one user's LendHours, YieldTo
 * and --until. A line of JSON is also the agent's stored terms, pauses and week, and the hours that
 * a heartbeat tells erosd.
 */
#include <assert.h>
#include <string.h>

#include "agent/owner/pause_list.h"
#include "agent/owner/term_list.h"
#include "agent/owner/week.h"
#include "lib/base/text.h"
#include "lib/config/moment.h"
#include "tests/fuzz/fuzz.h"

#define NOW 1805000000 /* a few hours before the zone's clocks are put forward */
#define ZONE "EST5EDT,M3.2.0,M11.1.0"
#define LINES_MAX 20

static void check_lending(const struct lending *lending)
{
    int64_t opens_at = lending_opens_at(lending, NOW);
    int64_t closes_at = lending_closes_at(lending, NOW);
    assert((opens_at == NOW) == lending_is_open(lending, NOW));
    assert((closes_at == NOW) != lending_is_open(lending, NOW));
    assert(opens_at == FOR_EVER || lending_is_open(lending, opens_at));
    assert(closes_at == FOR_EVER || !lending_is_open(lending, closes_at));
}

/* erosd gets only the text, and must read the same hours from it. */
static void read_hours(const char *text)
{
    struct error error;
    struct lending lending = {.zone = {-5 * 3600L, NOW + 7600, -4 * 3600L}, .notice = 35};
    if (lend_hours_parse(text, &lending.hours, &error) < 0)
        return;
    check_lending(&lending);
    struct lend_hours again;
    assert(lend_hours_parse(lend_hours_text(&lending.hours), &again, &error) == 0);
    assert(lend_hours_are_within(&again, &lending.hours));
    assert(lend_hours_are_within(&lending.hours, &again));
}

static void read_yield(const char *text)
{
    struct error error;
    unsigned uses;
    unsigned again;
    char written[YIELD_TEXT_SIZE];
    if (yield_parse(text, &uses, &error) == 0)
        assert(yield_parse(yield_text(written, uses), &again, &error) == 0 && again == uses);
}

static void read_moment(const char *text)
{
    struct error error;
    time_t moment;
    char written[MOMENT_SIZE];
    if (moment_parse(text, NOW, &moment, &error) == 0)
        assert(moment > NOW && *moment_text(written, moment));
}

static void assert_lends_no_more(const struct terms *terms, const struct terms *than)
{
    assert(lend_hours_are_within(&terms->lend_hours, &than->lend_hours));
    assert((than->yield_to & ~terms->yield_to) == 0);
}

/* A user who is no owner cannot loosen what others have set. */
static void set_term(struct term_list *list, uid_t user, const char *text)
{
    const struct terms configured = {.yield_to = YIELD_GPU};
    struct error error;
    struct term_entry entry = {.user = user};
    struct terms before = configured;
    struct terms after = configured;
    TEXT_PUT(entry.text, "%s", text);
    term_list_apply(list, &before);
    term_list_put(list, &entry, &configured, &error);
    term_list_apply(list, &after);
    assert_lends_no_more(&after, &before);
}

static void read_stored_terms(const json_object *stored)
{
    static const char *const keys[] = {[TERM_HOURS] = "LendHours", [TERM_YIELD] = "YieldTo"};
    for (enum term term = 0; term < TERM_COUNT; term++) {
        struct term_list list = {.term = term};
        term_list_from_json(&list, json_child(stored, keys[term]));
        AUTO_JSON json_object *written = term_list_to_json(&list);
        term_list_from_json(&list, written);
        AUTO_JSON json_object *again = term_list_to_json(&list);
        assert(json_object_equal(written, again));

        struct terms configured = {.yield_to = YIELD_KEYBOARD};
        assert(lend_hours_parse("Mon-Fri 18-8, Sat", &configured.lend_hours, &(struct error){0}) ==
               0);
        for (int i = 0; i < list.count; i++)
            list.entries[i].overrules = false;
        struct terms terms = configured;
        term_list_apply(&list, &terms);
        assert_lends_no_more(&terms, &configured);
    }
}

static void read_stored_pauses(const json_object *stored)
{
    struct pause_list list;
    pause_list_from_json(&list, stored);
    AUTO_JSON json_object *written = pause_list_to_json(&list);
    pause_list_from_json(&list, written);
    AUTO_JSON json_object *again = pause_list_to_json(&list);
    assert(json_object_equal(written, again));
    pause_list_advance(&list, NOW, false);
    for (int i = 0; i < list.count; i++)
        assert(list.items[i].until > NOW && list.items[i].until <= FOR_EVER);
}

static void read_stored_week(const char *text)
{
    fuzz_write("week.json", text, strlen(text));
    AUTO_JSON json_object *week = week_load(fuzz_folder());
    week_add_taking_back(week, NOW);
    json_object_put(week_totals(week, NOW));
}

static void read_stored(const char *text)
{
    struct error error;
    AUTO_JSON json_object *stored = json_parse(text, strlen(text), &error);
    if (!stored)
        return;
    read_stored_terms(stored);
    read_stored_pauses(stored);
    read_stored_week(text);
    struct lending lending;
    lending_from_json(&lending, stored);
    check_lending(&lending);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    setenv("TZ", ZONE, true);
    tzset();
    struct term_list lists[] = {{.term = TERM_HOURS}, {.term = TERM_YIELD}};
    AUTO_FREE char *text = fuzz_text(data, size);
    char *rest = text;
    for (uid_t user = 1; rest && user <= LINES_MAX; user++) {
        const char *line = strsep(&rest, "\n");
        read_hours(line);
        read_yield(line);
        read_moment(line);
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            set_term(&lists[i], user, line);
        if (*line == '{')
            read_stored(line);
    }
    return 0;
}
