/* Hours and times as people type them, and when a node is lent by them. */
#include "tests/unit/check.h"

#include "lib/base/cleanup.h"
#include "lib/config/lending.h"
#include "lib/config/moment.h"

#define HOUR 3600L
#define DAY (24 * HOUR)
#define MONDAY 1798416000L /* 2026-12-28 */
/* Berlin's clocks in 2027, in UTC. */
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"
#define PUT_FORWARD 1806195600L /* Sunday 28 March, 01:00 */
#define PUT_BACK 1824944400L    /* Sunday 31 October, 01:00 */

static struct error error;

static void use_zone(const char *zone)
{
    setenv("TZ", zone, 1);
    tzset();
}

/* Each day's whole hours, as in "0-8,18-24 0-8 - ...". */
static const char *week_of(const char *text)
{
    static char week[512];
    struct hours hours;
    if (hours_parse(text, &hours, &error) < 0)
        return error.text;
    *week = '\0';
    for (int day = 0; day < 7; day++) {
        char spans[64] = "";
        bool was_in = false;
        for (int hour = 0; hour <= 24; hour++) {
            bool is_in = hour < 24 && hours_include(&hours, MONDAY + day * DAY + hour * HOUR);
            if (is_in && !was_in)
                TEXT_APPEND(spans, "%s%d", *spans ? "," : "", hour);
            if (was_in && !is_in)
                TEXT_APPEND(spans, "-%d", hour);
            was_in = is_in;
        }
        TEXT_APPEND(week, "%s%s", day ? " " : "", *spans ? spans : "-");
    }
    return week;
}

static void assert_all_mean(const char *week, const char *const *texts)
{
    for (; *texts; texts++)
        assert_string_equal(text_equal(week_of(*texts), week) ? "" : *texts, "");
}

#define NIGHT "0-8,18-24 "

TEST(every_spelling_of_the_nights_is_one)
{
    assert_all_mean(NIGHT NIGHT NIGHT NIGHT NIGHT NIGHT "0-8,18-24",
                    (const char *[]){"18:00-08:00", "18-8", "6pm-8am", "6 PM to 8 a.m.",
                                     "18:00\u00a0\u2013\u00a08:00", "18.00\u20148.00", "daily 18~8",
                                     "from 6pm until 8am", "Mon-Sun 18-8", "18-24, 0-8",
                                     "6pm-midnight and midnight-8am", "18-8 every day", NULL});
}

TEST(nights_and_weekends_have_no_gap_on_monday_morning)
{
    assert_all_mean(NIGHT NIGHT NIGHT NIGHT NIGHT "0-24 0-24",
                    (const char *[]){"Mon-Fri 18-8, Sat-Sun", "MON\u2013FRI 6PM\u20138AM; sat, sun",
                                     "weekdays: 18:00-08:00 and weekends", "Sat-Sun, Mon-Fri 18-8",
                                     "weekends all day, Monday to Friday 18-8",
                                     "18-8 on weekdays, weekends", "18:00-08:00, weekends",
                                     "weekends, 18-8", "Mon-Fri 18-8 Sat/Sun",
                                     "Mo-Th 18-8, Fri 18:00 - Mon 08:00", NULL});
}

TEST(a_night_belongs_to_the_day_on_which_it_starts)
{
    assert_string_equal(week_of("Fri 18-8"), "- - - - 18-24 0-8 -");
    assert_string_equal(week_of("Sun 22-2"), "0-2 - - - - - 22-24");
    assert_string_equal(week_of("weekends"), "- - - - - 0-24 0-24");
    assert_string_equal(week_of("Fri-Mon"), "0-24 - - - 0-24 0-24 0-24");
    assert_string_equal(week_of("Mon, Wed & Fri 9-17"), "9-17 - 9-17 - 9-17 - -");
    assert_string_equal(week_of("9-17 Mon, Wed"), "9-17 - 9-17 - - - -");
    assert_string_equal(week_of("Tue noon-1pm, 18-20, Thu 1-2"), "- 12-13,18-20 - 1-2 - - -");
}

TEST(what_could_be_read_in_two_ways_is_refused)
{
    static const char *const refusals[][2] = {
        {"9-5", "that day or the next"},
        {"10:00-6:00", "that day or the next"},
        {"6-8am", "morning or the evening"},
        {"noon-5", "morning or the evening"},
        {"8-8", "ends as it starts"},
        {"Mon-Fri, 18-8", "on which days"},
        {"18-8, Mon-Fri", "on which days"},
        {"10-18, Sat-Sun", "on which days"},
        {"Sun, Mon-Thu 18-8", "on which days"},
        {"Mon-Fri, Sat-Sun 10-18", "on which days"},
        {"nights", "'nights' does not start with a day"},
        {"Mon 18", "'18' does not start"},
        {"18:60-8", "does not start"},
        {"Monx", "does not start"},
        {"Mon-", "does not start"},
        {"1-2 1-2 1-2 1-2 1-2 1-2 1-2 1-2 1-2 1-2 1-2 1-2 1-2 1-2 1-2 1-2 1-2", "at most 16"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        assert_contains(week_of(refusals[i][0]), refusals[i][1]);
    struct lend_hours lent;
    assert_fails(lend_hours_parse(" ", &lent, &error), error, "'always' or 'never'");
    assert_int_equal(lend_hours_parse("none", &lent, &error), -1);
}

TEST(uses_are_read_in_any_order_and_case)
{
    unsigned uses;
    char text[YIELD_TEXT_SIZE];
    assert_int_equal(yield_parse("Keyboard;GPU and ram", &uses, &error), 0);
    assert_string_equal(yield_text(text, uses), "gpu, memory, keyboard");
    assert_int_equal(yield_parse("None", &uses, &error), 0);
    assert_string_equal(yield_text(text, uses), "none");
    assert_fails(yield_parse("gpu, disk", &uses, &error), error, "'disk' does not start");
    assert_int_equal(yield_parse("none, gpu", &uses, &error), -1);
    assert_int_equal(yield_parse("+keyboard", &uses, &error), -1);
    assert_int_equal(yield_parse("", &uses, &error), -1);
}

static struct lending lending_of(const char *hours, const char *zone, int64_t now)
{
    use_zone(zone);
    struct lending told = {.zone = zone_read(now), .notice = 35};
    assert_int_equal(lend_hours_parse(hours, &told.hours, &error), 0);
    AUTO_JSON json_object *heartbeat = json_object_new_object();
    struct lending heard;
    lending_to_json(heartbeat, &told);
    lending_from_json(&heard, heartbeat);
    return heard;
}

TEST(jobs_get_their_notice_before_the_hours_end_and_not_at_midnight)
{
    struct lending lending = lending_of("18-24, 0-8", "KST-9", MONDAY);
    assert_int_equal(lending_opens_at(&lending, MONDAY), MONDAY + 9 * HOUR);
    assert_int_equal(lending_closes_at(&lending, MONDAY + 9 * HOUR), MONDAY + 23 * HOUR - 35);
    lending.paused_until = MONDAY + 10 * HOUR;
    assert_int_equal(lending_opens_at(&lending, MONDAY), MONDAY + 10 * HOUR);
    lending.paused_until = MONDAY + 24 * HOUR;
    assert_int_equal(lending_opens_at(&lending, MONDAY), MONDAY + 33 * HOUR);
    lending.paused_until = FOR_EVER;
    assert_int_equal(lending_opens_at(&lending, MONDAY), FOR_EVER);
}

TEST(hours_that_are_shorter_than_the_notice_never_open)
{
    struct lending lending = lending_of("12:00-12:02", "UTC0", MONDAY);
    lending.notice = 300;
    assert_int_equal(lending_opens_at(&lending, MONDAY), FOR_EVER);
    lending = lending_of("13:02-13:00", "UTC0", MONDAY);
    lending.notice = 300;
    assert_int_equal(lending_opens_at(&lending, MONDAY + 13 * HOUR - 300),
                     MONDAY + 13 * HOUR + 120);
    lending = lending_of("Never", "UTC0", MONDAY);
    assert_int_equal(lending_opens_at(&lending, MONDAY), FOR_EVER);
    lending = lending_of("0-24", "UTC0", MONDAY);
    assert_string_equal(lend_hours_text(&lending.hours), "always");
    assert_int_equal(lending_closes_at(&lending, MONDAY), FOR_EVER);
}

TEST(a_change_of_the_clocks_is_known_months_before)
{
    struct lending lending = lending_of("18-8", BERLIN, MONDAY);
    assert_int_equal(lending.zone.changes_at, PUT_FORWARD);
    assert_int_equal(lending_closes_at(&lending, PUT_FORWARD - HOUR), PUT_FORWARD + 5 * HOUR - 35);
    lending = lending_of("18-8", BERLIN, PUT_FORWARD);
    assert_int_equal(lending_closes_at(&lending, PUT_BACK - HOUR), PUT_BACK + 6 * HOUR - 35);
    /* 02:30 does not come on that night. */
    lending = lending_of("18:00-02:30", BERLIN, MONDAY);
    assert_int_equal(lending_closes_at(&lending, PUT_FORWARD - HOUR), PUT_FORWARD - 35);
}

/* From Friday 26 March 2027, 14:00 in Berlin. */
static const char *moment_of(const char *text)
{
    static char shown[MOMENT_SIZE];
    time_t moment;
    use_zone(BERLIN);
    if (moment_parse(text, PUT_FORWARD - 36 * HOUR, &moment, &error) < 0)
        return error.text;
    return moment_text(shown, moment);
}

TEST(a_time_is_the_next_such)
{
    static const char *const cases[][2] = {
        {"18:00", "Fri 2027-03-26 18:00 CET"},
        {"18", "Fri 2027-03-26 18:00 CET"},
        {"6PM", "Fri 2027-03-26 18:00 CET"},
        {"friday at 6 pm", "Fri 2027-03-26 18:00 CET"},
        {"14:00", "Sat 2027-03-27 14:00 CET"},
        {"midnight", "Sat 2027-03-27 00:00 CET"},
        {"tomorrow", "Sat 2027-03-27 00:00 CET"},
        {"Tomorrow 9:00", "Sat 2027-03-27 09:00 CET"},
        {"9am tomorrow", "Sat 2027-03-27 09:00 CET"},
        {"Sun noon", "Sun 2027-03-28 12:00 CEST"},
        {"Monday", "Mon 2027-03-29 00:00 CEST"},
        {"Fri 9:00", "Fri 2027-04-02 09:00 CEST"},
        {"2027-04-05T09:30", "Mon 2027-04-05 09:30 CEST"},
        {"April 5th, 9:30", "Mon 2027-04-05 09:30 CEST"},
        {"5 jan", "Wed 2028-01-05 00:00 CET"},
        {"29 Feb", "Tue 2028-02-29 00:00 CET"},
        {"Jan 5 2029 6pm", "Fri 2029-01-05 18:00 CET"},
        {"6", "morning or the evening"},
        {"today 9:00", "has passed"},
        {"2026-04-05", "has passed"},
        {"2027-04-31", "not a date"},
        {"2207-04-05", "over 9 years"},
        {"5/4", "is not a time"},
        {"2h", "is not a time"},
        {"", "is not a time"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(moment_of(cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_the_nights_is_one),
        cmocka_unit_test(nights_and_weekends_have_no_gap_on_monday_morning),
        cmocka_unit_test(a_night_belongs_to_the_day_on_which_it_starts),
        cmocka_unit_test(what_could_be_read_in_two_ways_is_refused),
        cmocka_unit_test(uses_are_read_in_any_order_and_case),
        cmocka_unit_test(jobs_get_their_notice_before_the_hours_end_and_not_at_midnight),
        cmocka_unit_test(hours_that_are_shorter_than_the_notice_never_open),
        cmocka_unit_test(a_change_of_the_clocks_is_known_months_before),
        cmocka_unit_test(a_time_is_the_next_such),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
