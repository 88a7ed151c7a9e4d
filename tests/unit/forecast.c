/* What the forecast makes of simple, generated histories. tests/unit/brier.c scores it on noisy
 * ones. */
#include "tests/unit/check.h"

#include "lib/forecast/forecast.h"
#include "tests/unit/random.h"

#define HOUR 3600
#define DAY 86400L
#define MONDAY 1767571200L /* 00:00 UTC */
#define WEEKS_LATER (MONDAY + 56 * DAY)

static struct trace traces[2];
static struct week week;
static struct arrival arrival;

/* One day on the node's own clock: on between two hours, and else in `rest`. */
static void add_day(int node, int day, int from, int to, const char *rest, int offset)
{
    int64_t midnight = MONDAY + day * DAY - offset;
    trace_add(&traces[node], &(struct span){midnight, midnight + DAY, rest, offset});
    trace_add(&traces[node], &(struct span){midnight + (int64_t)from * HOUR,
                                            midnight + (int64_t)to * HOUR, SPAN_ON, offset});
}

static void add_office_days(int node, int first, int end, int offset)
{
    for (int day = first; day < end; day++)
        add_day(node, day, 9, day % 7 < 5 ? 17 : 9, SPAN_OFF, offset);
}

static void start(int64_t now, int offset)
{
    trace_start(&traces[0], now, offset);
    trace_start(&traces[1], now, offset);
}

static bool learn_week(int nodes)
{
    struct candidate candidates[] = {{.trace = &traces[0]}, {.trace = &traces[1]}};
    return forecast_week(&week, &(struct quorum){candidates, nodes, nodes});
}

/* Nodes are letters: O is on, - is off, and R is off and required. */
static bool learn_arrival(const char *nodes, int count)
{
    struct candidate candidates[2];
    for (int i = 0; nodes[i]; i++)
        candidates[i] = (struct candidate){&traces[i], nodes[i] == 'R', nodes[i] == 'O'};
    return forecast_arrival(&arrival, &(struct quorum){candidates, (int)strlen(nodes), count},
                            traces[0].now);
}

static int percent(double chance)
{
    return (int)(100 * chance);
}

static int percent_within(int hours)
{
    return percent(arrival_chance(&arrival, hours * HOUR));
}

TEST(a_few_days_give_no_forecast)
{
    start(WEEKS_LATER, 0);
    assert_false(learn_week(1));
    add_office_days(0, 52, 56, 0);
    assert_false(learn_week(1));
    assert_int_equal(week.hours_seen, 96);
    assert_false(learn_arrival("-", 1));
    add_office_days(0, 49, 52, 0);
    assert_true(learn_week(1));
    assert_true(learn_arrival("-", 1));
}

TEST(a_node_that_has_never_been_away_gives_no_time_for_its_return)
{
    start(WEEKS_LATER, 0);
    trace_add(&traces[0], &(struct span){MONDAY, WEEKS_LATER, SPAN_ON, 0});
    assert_true(learn_week(1));
    assert_false(learn_arrival("-", 1));
}

TEST(the_wait_for_an_office_runs_over_the_weekend)
{
    start(WEEKS_LATER - 2 * DAY, 0);
    add_office_days(0, 0, 54, 0);
    assert_true(learn_arrival("-", 1));
    assert_in_range(percent_within(48), 0, 10);
    assert_in_range(arrival_likely_in(&arrival) / HOUR, 56, 57);
    assert_true(learn_arrival("O", 1));
    assert_int_equal(arrival_likely_in(&arrival), 0);
}

static void lend(int node, const char *hours)
{
    assert_int_equal(lend_hours_parse(hours, &traces[node].lending.hours, &(struct error){0}), 0);
}

TEST(a_node_that_only_awaits_its_terms_is_expected_without_any_history)
{
    start(WEEKS_LATER + 10L * HOUR, 0);
    lend(0, "18:20-08:00");
    assert_false(learn_arrival("-", 1));
    traces[0].awaits_terms = true;
    assert_true(learn_arrival("-", 1));
    assert_int_equal(percent_within(8), 0);
    assert_int_equal(arrival_likely_in(&arrival), 8 * HOUR + 1200);
    traces[1].awaits_terms = true;
    traces[1].lending.paused_until = WEEKS_LATER + DAY + 9L * HOUR;
    assert_true(learn_arrival("--", 2));
    assert_int_equal(arrival_likely_in(&arrival), 32 * HOUR + 1200);
    lend(0, "never");
    assert_true(learn_arrival("-", 1));
    assert_int_equal(arrival_likely_in(&arrival), -1);
}

TEST(new_hours_apply_to_old_habits)
{
    start(WEEKS_LATER + 10L * HOUR, 0);
    lend(0, "14-8");
    add_office_days(0, 0, 56, 0);
    assert_true(learn_week(1));
    assert_int_equal(percent(week.chances[13]), 0);
    assert_in_range(percent(week.chances[14]), 90, 100);
    traces[0].awaits_terms = true;
    assert_true(learn_arrival("-", 1));
    assert_int_equal(arrival_likely_in(&arrival), 4 * HOUR);

    /* Its owner has always switched it off before these hours begin. */
    start(WEEKS_LATER + 10L * HOUR, 0);
    lend(0, "18-8");
    add_office_days(0, 0, 56, 0);
    traces[0].awaits_terms = true;
    assert_true(learn_arrival("-", 1));
    assert_in_range(percent_within(24), 0, 10);

    /* It was on outside its earlier hours. */
    start(WEEKS_LATER, 0);
    for (int day = 0; day < 56; day++)
        add_day(0, day, 0, 8, SPAN_HOURS, 0);
    assert_true(learn_week(1));
    assert_in_range(percent(week.chances[12]), 95, 100);
}

TEST(a_pause_holds_while_the_node_is_off)
{
    start(WEEKS_LATER, 0);
    add_office_days(0, 0, 56, 0);
    traces[0].lending.paused_until = WEEKS_LATER + 2 * DAY + 12L * HOUR;
    assert_true(learn_arrival("-", 1));
    assert_int_equal(percent_within(59), 0);
    assert_int_equal(arrival_likely_in(&arrival) / HOUR, 60);
    traces[0].lending.paused_until = FOR_EVER;
    assert_true(learn_arrival("-", 1));
    assert_in_range(arrival_likely_in(&arrival) / HOUR, 8, 9);
}

TEST(habits_follow_the_wall_clock_when_it_is_put_forward)
{
    start(WEEKS_LATER, -4 * HOUR);
    add_office_days(0, 0, 35, -5 * HOUR);
    add_office_days(0, 35, 56, -4 * HOUR);
    assert_true(learn_week(1));
    for (int hour = 0; hour < 24; hour++)
        assert_in_range(percent(week.chances[24 + hour]), hour >= 9 && hour < 17 ? 95 : 0,
                        hour >= 9 && hour < 17 ? 100 : 5);
    assert_true(learn_arrival("-", 1));
    assert_in_range(arrival_likely_in(&arrival) / HOUR, 12, 13);
}

TEST(nodes_in_different_zones_meet_on_the_first_ones_clock)
{
    trace_start(&traces[0], WEEKS_LATER, 9L * HOUR);
    trace_start(&traces[1], WEEKS_LATER, 3L * HOUR);
    add_office_days(0, 0, 56, 9 * HOUR);
    add_office_days(1, 0, 56, 3 * HOUR);
    assert_true(learn_week(2));
    assert_in_range(percent(week.chances[14]), 0, 5);
    assert_in_range(percent(week.chances[15]), 95, 100);
}

TEST(wakes_and_unseen_time_are_left_out)
{
    start(WEEKS_LATER, 0);
    for (int day = 0; day < 56; day += 2)
        add_day(0, day, 9, 17, day % 4 ? SPAN_WOKEN : SPAN_OFF, 0);
    assert_true(learn_week(1));
    assert_in_range(week.hours_seen, 14 * 32 - 1, 14 * 32);
    assert_in_range(percent(week.chances[3]), 0, 5);
    assert_in_range(percent(week.chances[12]), 95, 100);
}

/* Each is on for half of the days, so independence would give a quarter both times. */
TEST(nodes_that_come_together_differ_from_those_that_take_turns)
{
    for (int together = 0; together < 2; together++) {
        start(WEEKS_LATER, 0);
        seed_random(1);
        for (int day = 0; day < 56; day++) {
            bool comes = day == 55 || happens(0.5);
            add_day(0, day, 9, comes ? 17 : 9, SPAN_OFF, 0);
            add_day(1, day, 9, comes == together ? 17 : 9, SPAN_OFF, 0);
        }
        assert_true(learn_arrival("--", 2));
        assert_in_range(percent_within(12), together ? 38 : 0, together ? 65 : 1);
    }
}

TEST(it_matters_which_node_is_away)
{
    start(WEEKS_LATER, 0);
    seed_random(1);
    /* The first is away for an hour at a time, the second for two days. */
    for (int node = 0; node < 2; node++)
        for (int64_t time = MONDAY; time < WEEKS_LATER;) {
            int64_t leaves = time + (int64_t)between(0, node ? 8 * DAY : DAY);
            int64_t returns = leaves + (node ? 2 * DAY : HOUR);
            trace_add(&traces[node], &(struct span){time, leaves, SPAN_ON, 0});
            trace_add(&traces[node], &(struct span){leaves, time = returns, SPAN_OFF, 0});
        }
    for (int node = 0; node < 2; node++)
        trace_add(&traces[node], &(struct span){WEEKS_LATER - HOUR, WEEKS_LATER + 1, SPAN_ON, 0});
    assert_true(learn_arrival("-O", 2));
    assert_in_range(percent_within(3), 75, 100);
    assert_true(learn_arrival("O-", 2));
    assert_in_range(percent_within(3), 0, 25);
    assert_true(learn_arrival("OR", 1));
    assert_in_range(percent_within(3), 0, 25);
}

TEST(an_owner_who_has_stayed_away_is_no_longer_expected)
{
    start(WEEKS_LATER, 0);
    add_office_days(0, 0, 56, 0);
    assert_true(learn_arrival("-", 1));
    assert_in_range(percent_within(12), 85, 100);
    trace_add(&traces[0], &(struct span){WEEKS_LATER - 9 * DAY, WEEKS_LATER + 1, SPAN_OFF, 0});
    assert_true(learn_arrival("-", 1));
    assert_in_range(percent_within(12), 0, 49);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_days_give_no_forecast),
        cmocka_unit_test(a_node_that_has_never_been_away_gives_no_time_for_its_return),
        cmocka_unit_test(the_wait_for_an_office_runs_over_the_weekend),
        cmocka_unit_test(a_node_that_only_awaits_its_terms_is_expected_without_any_history),
        cmocka_unit_test(new_hours_apply_to_old_habits),
        cmocka_unit_test(a_pause_holds_while_the_node_is_off),
        cmocka_unit_test(habits_follow_the_wall_clock_when_it_is_put_forward),
        cmocka_unit_test(nodes_in_different_zones_meet_on_the_first_ones_clock),
        cmocka_unit_test(wakes_and_unseen_time_are_left_out),
        cmocka_unit_test(nodes_that_come_together_differ_from_those_that_take_turns),
        cmocka_unit_test(it_matters_which_node_is_away),
        cmocka_unit_test(an_owner_who_has_stayed_away_is_no_longer_expected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
