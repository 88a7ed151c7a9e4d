/* How training nodes divide the steps, and what they refuse from each other. */
#include "tests/unit/check.h"

#include <string.h>

#include "kg/memory.h"
#include "kg/text/training/pending.h"

enum {
    MANY = 10000
};

static struct error error;
static int steps[ROUND_MOST_NODES];

static struct node_speeds two_nodes(double worker_step, double exchange)
{
    return (struct node_speeds){2, {{true, 1, 0}, {true, worker_step, exchange}}};
}

static void expect_shares(struct node_speeds speeds, int64_t remaining, int leader, int worker)
{
    rounds_share(&speeds, ROUND_LONGEST, remaining, steps);
    assert_int_equal(steps[0], leader);
    assert_int_equal(steps[1], worker);
}

static void a_round_is_just_long_enough_to_hide_the_exchange(void **state UNUSED)
{
    expect_shares(two_nodes(1, 0.01), MANY, 1, 1);
    expect_shares(two_nodes(1, 0.9), MANY, 1, 1);
    expect_shares(two_nodes(1, 4.5), MANY, 5, 5);
    expect_shares(two_nodes(1, 40), MANY, ROUND_LONGEST, ROUND_LONGEST);
}

static void a_slower_node_takes_fewer_steps_and_a_lost_one_none(void **state UNUSED)
{
    expect_shares(two_nodes(3, 0.01), MANY, 3, 1);
    struct node_speeds speeds = {3, {{true, 1, 0}, {false, 1, 0.1}, {true, 1, 0.1}}};
    expect_shares(speeds, MANY, 1, 0);
    assert_int_equal(steps[2], 1);
}

static void the_leader_works_through_the_last_exchange(void **state UNUSED)
{
    expect_shares(two_nodes(1, 4), 10, 7, 3);
    expect_shares(two_nodes(1, 4), 1, 1, 0);
}

static void a_worker_is_a_straggler_only_if_the_rest_are_faster_alone(void **state UNUSED)
{
    struct node_speeds helpful = two_nodes(4, 20), far = two_nodes(1, 100);
    struct node_speeds two_slow = {4, {{true, 1, 0}, {true, 1, 1}, {true, 90, 1}, {true, 80, 1}}};
    assert_int_equal(rounds_find_straggler(&helpful, ROUND_LONGEST), 0);
    assert_int_equal(rounds_find_straggler(&far, ROUND_LONGEST), 1);
    assert_int_equal(rounds_find_straggler(&two_slow, ROUND_LONGEST), 2);
}

static json_object *parse(const char *text)
{
    json_object *header = json_parse(text, strlen(text), &error);
    assert_non_null(header);
    return header;
}

static bool takes_plan(struct pending_rounds *pending, const char *text)
{
    AUTO(payload_free) struct payload payload = {.header = parse(text)};
    return pending_enter_plan(pending, &payload, &error) == 0;
}

static void a_plan_must_go_on_from_the_last_and_end_in_time(void **state UNUSED)
{
    AUTO(pending_free) struct pending_rounds pending = {0};
    assert_int_equal(pending_open(&pending, 2, 0, 5, &error), 0);
    assert_false(takes_plan(&pending, "{\"steps\": [1, 1]}"));
    assert_false(takes_plan(&pending, "{\"first\": 0, \"steps\": [1, \"1\"]}"));
    assert_false(takes_plan(&pending, "{\"first\": 0, \"steps\": [0, 0]}"));
    assert_false(takes_plan(&pending, "{\"first\": 0, \"steps\": [1, 1, 1]}"));
    assert_true(takes_plan(&pending, "{\"first\": 0, \"steps\": [1, 1]}"));
    assert_false(takes_plan(&pending, "{\"first\": 0, \"steps\": [1, 1]}"));
    assert_false(takes_plan(&pending, "{\"first\": 2, \"steps\": [2, 2]}"));
    assert_true(takes_plan(&pending, "{\"first\": 2, \"steps\": [2, 1]}"));
}

/* Offers node 1's gradient, which is the one BF16 number `value`, as coming from `sender`. */
static bool takes_gradient(struct pending_rounds *pending, int sender, uint16_t value)
{
    const struct replica replica = {.parameters = &(struct parameters){.floats = 1}};
    AUTO(payload_free)
    struct payload payload = {pending_run_header(&(struct run){.node = 1, .steps = 1}),
                              NEW(uint16_t, 1, &error), .size = sizeof value};
    assert_non_null(payload.bytes);
    memcpy(payload.bytes, &value, sizeof value);
    return pending_enter_run(pending, &replica, &payload, sender, &error) != NULL;
}

static void a_gradient_counts_once_from_its_own_node_and_if_it_is_clipped(void **state UNUSED)
{
    const uint16_t one = 0x3f80, two = 0x4000, not_a_number = 0x7fc0;
    AUTO(pending_free) struct pending_rounds pending = {0};
    assert_int_equal(pending_open(&pending, 3, 0, MANY, &error), 0);
    assert_false(takes_gradient(&pending, 1, one));
    assert_true(takes_plan(&pending, "{\"first\": 0, \"steps\": [1, 1, 1]}"));
    assert_false(takes_gradient(&pending, 2, one));
    assert_false(takes_gradient(&pending, 1, two));
    assert_false(takes_gradient(&pending, 1, not_a_number));
    assert_true(takes_gradient(&pending, 1, one));
    assert_false(takes_gradient(&pending, 1, one));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_round_is_just_long_enough_to_hide_the_exchange),
        cmocka_unit_test(a_slower_node_takes_fewer_steps_and_a_lost_one_none),
        cmocka_unit_test(the_leader_works_through_the_last_exchange),
        cmocka_unit_test(a_worker_is_a_straggler_only_if_the_rest_are_faster_alone),
        cmocka_unit_test(a_plan_must_go_on_from_the_last_and_end_in_time),
        cmocka_unit_test(a_gradient_counts_once_from_its_own_node_and_if_it_is_clipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
