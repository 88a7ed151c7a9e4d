/* What erosd makes of a pending job as nodes come and go: its variant, shape, nodes and start. */
#include "tests/unit/controller.h"

#include "erosd/planning/dependencies.h"
#include "erosd/planning/policy.h"
#include "erosd/planning/replan_rules.h"
#include "erosd/planning/steer.h"
#include "lib/config/features.h"

static struct plan plan;

/* Here no node may be woken. */
static void begin_without_wakes(const char *letters)
{
    begin_with(letters);
    hear("r", PRESENCE_OFF);
}

/* The job's variant after another round, or "" if it waits. */
static const char *chosen_for(const struct job *job)
{
    run_round();
    replan_choose(&plan, job, &controller.snapshot);
    return plan.chosen == NO_VARIANT ? "" : job->variants->items[plan.chosen].name;
}

static time_t begin_time_of(const struct job *job, time_t now)
{
    chosen_for(job);
    return replan_begin_time(&controller, job, &plan, now);
}

static void assert_excludes(struct job *job, const char *expected)
{
    chosen_for(job);
    AUTO_FREE char *exclusions = steer_exclusions(job, &plan, NULL, &controller.snapshot);
    assert_string_equal(exclusions, expected);
}

TEST(the_variant_follows_the_nodes)
{
    begin_without_wakes("OO-");
    struct job *job = submit(PAIR SINGLE);
    assert_string_equal(chosen_for(job), "pair");
    hear("b", PRESENCE_PAUSED);
    assert_string_equal(chosen_for(job), "single");
    hear("a", PRESENCE_OFF);
    assert_string_equal(chosen_for(job), "");
    hear("a", PRESENCE_ON);
    hear("c", PRESENCE_ON);
    assert_string_equal(chosen_for(job), "pair");
}

TEST(a_job_does_not_settle_while_its_second_node_is_waking)
{
    begin_with("---");
    struct job *job = submit(PAIR SINGLE);
    assert_string_equal(chosen_for(job), "");
    hear("a", PRESENCE_ON);
    assert_string_equal(chosen_for(job), "");
    node_named("b")->lending.paused_until = node_named("c")->lending.paused_until = FOR_EVER;
    assert_string_equal(chosen_for(job), "single");
}

TEST(a_reservation_or_a_refusal_passes_a_variant_over_while_it_lasts)
{
    begin_without_wakes("OO-");
    struct job *job = submit(PAIR SINGLE);
    reserve("a", 0);
    assert_string_equal(chosen_for(job), "single");
    assert_contains(plan.reasons[0], "reservation r1");
    reserve("a", 7200);
    assert_string_equal(chosen_for(job), "pair");
    note_refusal(&controller, job, 0, "too many nodes");
    assert_string_equal(chosen_for(job), "single");
    job->refused_at -= 3600;
    assert_string_equal(chosen_for(job), "pair");
}

TEST(a_job_is_reshaped_only_if_slurm_has_it_otherwise)
{
    begin_without_wakes("OO-");
    struct job *job = submit(PAIR SINGLE);
    TEXT_PUT(job->variant, "pair");
    slurms_job(job)->features = (char *)FEATURE_POWER_ON;
    assert_false(replan_must_reshape(job, 0, FEATURE_POWER_ON));
    assert_true(replan_must_reshape(job, 1, FEATURE_POWER_ON));
    assert_true(replan_must_reshape(job, 0, FEATURE_POWER_ON "&vram_8g"));
    job->misshapen = true;
    assert_true(replan_must_reshape(job, 0, FEATURE_POWER_ON));
}

TEST(a_variant_keeps_nothing_of_the_one_before)
{
    begin_without_wakes("O--");
    struct job *job = submit("#EROS variant big --gpus-per-node=a100:1 --time=600 --mem=3G\n"
                             "#EROS variant cpu --gpus-per-node=0\n");
    slurms_job(job)->tres_per_node = (char *)SLURM_GPU_TRES ":a100:1";
    run_round();
    struct shape shape = replan_shape(job, 1, &controller.snapshot);
    assert_int_equal(shape.minutes, 60);
    assert_int_equal(shape.memory_mib, 512);
    char gres[GRES_MAX];
    replan_gres(gres, job, &shape);
    assert_string_equal(gres, SLURM_GPU_TRES ":a100:0");

    job->most_minutes[1] = 45;
    assert_int_equal(replan_shape(job, 1, &controller.snapshot).minutes, 45);
}

TEST(a_job_that_cannot_run_is_parked_until_it_can)
{
    begin_without_wakes("---");
    struct job *job = submit(PAIR);
    time_t now = time(NULL);
    slurms_job(job)->features = (char *)FEATURE_POWER_ON;
    assert_int_equal(begin_time_of(job, now), 0); /* it keeps nobody off a node */
    hear("a", PRESENCE_ON);
    assert_int_equal(begin_time_of(job, now), PARKED_UNTIL);
    slurms_job(job)->eligible_time = PARKED_UNTIL;
    assert_int_equal(begin_time_of(job, now), 0);
    hear("b", PRESENCE_ON);
    assert_int_equal(begin_time_of(job, now), now);
    job->variants->begin = now + 3600;
    assert_int_equal(begin_time_of(job, now), now + 3600);
}

TEST(slurms_delay_after_a_requeue_is_lifted_and_a_users_is_not)
{
    begin_without_wakes("O--");
    struct job *job = submit(SINGLE);
    slurm_job_info_t *info = slurms_job(job);
    time_t now = info->submit_time;
    info->restart_cnt = 1;
    info->eligible_time = now + cluster_requeue_delay(&controller.cluster);
    assert_int_equal(begin_time_of(job, now), now + 1);
    info->eligible_time = now + 3600;
    assert_int_equal(begin_time_of(job, now), 0);
}

TEST(a_job_that_only_lacks_its_results_does_not_start_and_keeps_its_deadline)
{
    begin_without_wakes("O--");
    struct job *job = submit(SINGLE);
    time_t now = time(NULL);
    job->awaits_results = true;
    assert_string_equal(chosen_for(job), "");
    assert_int_equal(begin_time_of(job, now), PARKED_UNTIL);
    slurms_job(job)->deadline = now + 3600;
    assert_in_range(begin_time_of(job, now), now + 1, now + 60);
}

TEST(a_job_is_steered_to_its_checkpoint_while_that_node_can_take_it)
{
    begin_without_wakes("OOO");
    struct job *job = submit(SINGLE);
    slurms_job(job)->eligible_time = PARKED_UNTIL;
    slurms_job(job)->exc_nodes = (char *)"c";
    TEXT_PUT(job->work_holders, "b");
    assert_excludes(job, "c,,a,c,,");
    slurms_job(job)->exc_nodes = (char *)"c,,a,c,,";
    hear("b", PRESENCE_OFF);
    assert_excludes(job, "c");
}

/* In these texts, 1 is a revived job and 2 is another. */
static void check_renewal(const char *shown, const char *expected)
{
    slurm_job_info_t info = {.job_state = JOB_PENDING, .dependency = (char *)shown};
    AUTO_FREE char *renewed = dependency_to_renew(&controller.queue, &info);
    assert_string_equal(renewed ? renewed : "", expected);
}

TEST(only_a_dependency_that_failed_by_mistake_is_renewed)
{
    begin_with("OOO");
    struct job *revived = submit(SINGLE);
    revived->claim.is_revived = true;
    assert_int_equal(revived->info->job_id, 1);
    submit(SINGLE);
    check_renewal("afterok:1(failed)", "afterok:1");
    check_renewal("singleton(unfulfilled),afterok:1(failed),after:2+5(unfulfilled)",
                  "singleton,afterok:1,after:2+5");
    check_renewal("afterok:1(failed)?afterok:2(unfulfilled)", "afterok:1?afterok:2");
    check_renewal("afterok:1(unfulfilled)", "");
    check_renewal("afterok:1(failed),afterok:2(failed)", "");
    check_renewal("afterok:1_*(failed)", "");
    check_renewal("afternotok:1(failed)", "");
    slurms_job(revived)->job_state = JOB_FAILED;
    check_renewal("afterok:1(failed)", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_variant_follows_the_nodes),
        cmocka_unit_test(a_job_does_not_settle_while_its_second_node_is_waking),
        cmocka_unit_test(a_reservation_or_a_refusal_passes_a_variant_over_while_it_lasts),
        cmocka_unit_test(a_job_is_reshaped_only_if_slurm_has_it_otherwise),
        cmocka_unit_test(a_variant_keeps_nothing_of_the_one_before),
        cmocka_unit_test(a_job_that_cannot_run_is_parked_until_it_can),
        cmocka_unit_test(slurms_delay_after_a_requeue_is_lifted_and_a_users_is_not),
        cmocka_unit_test(a_job_that_only_lacks_its_results_does_not_start_and_keeps_its_deadline),
        cmocka_unit_test(a_job_is_steered_to_its_checkpoint_while_that_node_can_take_it),
        cmocka_unit_test(only_a_dependency_that_failed_by_mistake_is_renewed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
