/* Which nodes erosd wakes for its queue, how a wake goes on, and when a node sleeps again. */
#include "tests/unit/controller.h"

#include "erosd/power/wake.h"

#define CPU_ONLY "#EROS variant cpu --nodes=1\n"

/* The nodes that are being woken after another round. */
static const char *woken(void)
{
    static char names[8];
    run_round();
    *names = '\0';
    for (int i = 0; i < controller.config.node_count; i++)
        if (controller.nodes[i].wake.phase != WAKE_IDLE)
            TEXT_APPEND(names, "%s", controller.nodes[i].name);
    return names;
}

static const char *obstacle_of(const char *name, bool by_admin)
{
    static struct error error;
    HOLD(&controller.lock);
    return wake_check(&controller, node_named(name), by_admin, &error) < 0 ? error.text : "";
}

/* Has a job wake the node a, up to where the relay is asked. */
static struct job *begin_wake(void)
{
    begin_with("---");
    config_of("b")->wake.count = config_of("c")->wake.count = 0;
    struct job *job = submit(SINGLE);
    run_round();
    run_round();
    assert_int_equal(node_named("a")->wake.phase, WAKE_TRYING);
    return job;
}

static void finish_wake(void)
{
    hear("a", PRESENCE_ON);
    run_round();
    assert_string_equal(woken(), "");
}

TEST(a_job_wakes_what_its_best_variant_needs_and_waits_for_all_of_it)
{
    begin_with("---");
    assert_string_equal(woken(), "");
    struct job *job = submit(PAIR SINGLE);
    assert_string_equal(woken(), "ab");
    run_round();
    hear("a", PRESENCE_ON);
    run_round();
    assert_true(job->awaits_wake);
    hear("b", PRESENCE_ON);
    run_round();
    assert_false(job->awaits_wake);
}

TEST(a_job_that_can_run_wakes_nothing_unless_it_may_wait)
{
    begin_with("O--");
    submit(PAIR SINGLE);
    assert_string_equal(woken(), "");
    submit(PAIR SINGLE "#EROS wait 1h\n");
    assert_string_equal(woken(), "b");
}

TEST(a_job_that_is_not_free_to_start_wakes_nothing)
{
    begin_with("---");
    slurms_job(submit(SINGLE))->priority = 0;
    slurms_job(submit(SINGLE))->dependency = (char *)"afterok:1";
    slurms_job(submit(SINGLE))->eligible_time = time(NULL) + 3600;
    submit(SINGLE)->awaits_results = true;
    assert_string_equal(woken(), "");
}

TEST(plain_jobs_wake_a_node_for_each_gpu_that_the_queue_lacks)
{
    begin_with("O--");
    submit(NULL);
    struct job *first = submit(NULL);
    struct job *second = submit(NULL);
    slurms_job(first)->tres_per_node = slurms_job(second)->tres_per_node =
        (char *)SLURM_GPU_TRES ":1";
    assert_string_equal(woken(), "b");
    assert_false(first->awaits_room);
    assert_true(second->awaits_room);
}

TEST(owners_and_admins_keep_a_node_asleep)
{
    begin_with("---");
    struct error error;
    node_named("a")->lending.paused_until = FOR_EVER;
    assert_int_equal(lend_hours_parse("never", &node_named("b")->lending.hours, &error), 0);
    assert_int_equal(hours_parse("0-24", &config_of("c")->quiet_hours, &error), 0);
    submit(SINGLE);
    assert_string_equal(woken(), "");
    assert_contains(obstacle_of("a", true), "paused");
    assert_contains(obstacle_of("b", true), "LendHours");
    assert_contains(obstacle_of("c", true), "quiet hours");

    begin_with("---");
    slurms_node("a")->node_state |= NODE_STATE_DRAIN;
    slurms_node("a")->reason = (char *)"a new fan";
    slurms_node("b")->node_state |= NODE_STATE_MAINT;
    submit(SINGLE);
    assert_string_equal(woken(), "c");
}

TEST(only_an_admin_wakes_a_node_that_has_just_been_switched_off)
{
    begin_with("O--");
    hear("a", PRESENCE_OFF);
    assert_contains(obstacle_of("a", false), "only just been switched off");
    assert_string_equal(obstacle_of("a", true), "");
    hear("r", PRESENCE_OFF);
    assert_contains(obstacle_of("a", true), "none of its relays");
}

TEST(a_failed_wake_frees_the_job_and_is_put_off_twice_as_long_each_time)
{
    struct job *job = begin_wake();
    struct wake *wake = &node_named("a")->wake;
    for (int delay = 60; delay <= 240; delay *= 2) {
        time_t before = time(NULL);
        wake->since -= controller.config.wake_timeout + 1;
        assert_string_equal(woken(), "");
        assert_false(job->awaits_wake);
        assert_contains(wake->failure, "no answer");
        assert_in_range(wake->retry_at, before + delay, time(NULL) + delay);
        wake->retry_at = 0;
        run_round();
        assert_string_equal(woken(), "a");
    }
}

TEST(a_pause_calls_a_wake_off)
{
    begin_wake();
    node_named("a")->lending.paused_until = FOR_EVER;
    assert_string_equal(woken(), "");
    assert_true(wake_was_called_off(node_named("a")));
}

TEST(a_woken_node_sleeps_once_it_has_been_idle_and_is_drained)
{
    begin_wake();
    finish_wake();
    struct node *node = node_named("a");
    assert_false(node->sleepy_since);
    node->needed_at -= controller.config.sleep_after;
    run_round();
    run_round();
    assert_true(node->sleepy_since);
    assert_false(node->sleep_ordered);
    slurms_node("a")->node_state |= NODE_STATE_DRAIN;
    slurms_node("a")->reason = (char *)OUR_REASON "going_to_sleep";
    run_round();
    assert_true(node->sleep_ordered);
}

TEST(a_node_stays_on_if_its_owner_has_switched_it_on_or_logged_in)
{
    begin_wake();
    hear("b", PRESENCE_ON);
    finish_wake();
    node_named("a")->logged_in = true;
    node_named("a")->needed_at -= controller.config.sleep_after;
    config_of("b")->wake.count = 1;
    node_named("b")->needed_at -= controller.config.sleep_after;
    run_round();
    assert_false(node_named("a")->sleepy_since);
    assert_false(node_named("b")->sleepy_since);
}

TEST(a_node_that_is_reserved_for_others_is_neither_woken_nor_counted_on)
{
    begin_with("---");
    reserve("a", 0);
    submit(SINGLE);
    assert_string_equal(woken(), "b");

    begin_with("O--");
    reserve("a", 0);
    submit(PAIR);
    assert_string_equal(woken(), "bc");

    begin_with("O--");
    reserve("a", 0);
    submit(CPU_ONLY);
    assert_string_equal(woken(), "b");
}

TEST(a_reservation_is_no_obstacle_to_a_variant_that_ends_before_it)
{
    begin_with("---");
    reserve("a", 1800);
    submit("#EROS variant quick --nodes=1 --time=10\n" CPU_ONLY);
    assert_string_equal(woken(), "a");
}

TEST(a_job_wakes_the_node_of_its_own_reservation_once_that_has_begun)
{
    const char *const clusters[] = {"---", "O--"};
    for (size_t i = 0; i < COUNT_OF(clusters); i++) {
        begin_with(clusters[i]);
        reserve("c", 3600);
        slurms_job(submit(SINGLE))->resv_name = (char *)"r1";
        assert_string_equal(woken(), "");
        reserve("c", 0);
        assert_string_equal(woken(), "c");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_wakes_what_its_best_variant_needs_and_waits_for_all_of_it),
        cmocka_unit_test(a_job_that_can_run_wakes_nothing_unless_it_may_wait),
        cmocka_unit_test(a_job_that_is_not_free_to_start_wakes_nothing),
        cmocka_unit_test(plain_jobs_wake_a_node_for_each_gpu_that_the_queue_lacks),
        cmocka_unit_test(owners_and_admins_keep_a_node_asleep),
        cmocka_unit_test(only_an_admin_wakes_a_node_that_has_just_been_switched_off),
        cmocka_unit_test(a_failed_wake_frees_the_job_and_is_put_off_twice_as_long_each_time),
        cmocka_unit_test(a_pause_calls_a_wake_off),
        cmocka_unit_test(a_woken_node_sleeps_once_it_has_been_idle_and_is_drained),
        cmocka_unit_test(a_node_stays_on_if_its_owner_has_switched_it_on_or_logged_in),
        cmocka_unit_test(a_node_that_is_reserved_for_others_is_neither_woken_nor_counted_on),
        cmocka_unit_test(a_reservation_is_no_obstacle_to_a_variant_that_ends_before_it),
        cmocka_unit_test(a_job_wakes_the_node_of_its_own_reservation_once_that_has_begun),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
