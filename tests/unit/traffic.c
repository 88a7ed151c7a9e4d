/* Rate rules, the throttle on a simulated link, and the small parts around it. */
#include <math.h>

#include "lib/base/cleanup.h"
#include "lib/config/rates.h"
#include "lib/traffic/cgroup.h"
#include "lib/traffic/pacer.h"
#include "lib/traffic/queue_probe.h"
#include "lib/traffic/throttle.h"
#include "tests/unit/check.h"

#define MBIT 125000.0
#define HOUR 3600L
#define STEP 0.1
#define JOBS 3

#define assert_between(value, least, most)                                                         \
    assert_in_range(lround(100 * (value)), lround(100 * (least)), lround(100 * (most)))

static struct rates rates_of(const char *text)
{
    struct rates rates = {0};
    assert_true(setting_rates.read(text, &rates));
    return rates;
}

TEST(the_lowest_rule_that_applies_wins)
{
    const char *spellings[] = {"5Mbit up 08:00-12:00, 22:00-01:00, 50Mbit",
                               "50 Mbit/s; 5 Mbps Upload 8am to 12pm, 10pm-1am,",
                               "6.25MB/s,625kB/s\tout 8-12 22-1"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        struct rates rates = rates_of(spellings[i]);
        assert_true(rates_at(&rates, UP, 9 * HOUR) == 5 * MBIT);
        assert_true(rates_at(&rates, UP, 24 * HOUR) == 5 * MBIT);
        assert_true(rates_at(&rates, UP, 12 * HOUR) == 50 * MBIT);
        assert_true(rates_at(&rates, DOWN, 9 * HOUR) == 50 * MBIT);
    }
    struct rates rates = rates_of("1Mbit down 9-17");
    assert_true(isinf(rates_at(&rates, DOWN, 17 * HOUR)) && isinf(rates_at(&rates, UP, 10 * HOUR)));
    assert_true(setting_rates.read("2Mbit", &rates));
    assert_int_equal(rates.count, 2);
    assert_true(setting_rates.read("None", &rates));
    assert_int_equal(rates.count, 0);
}

TEST(an_unclear_rule_is_refused)
{
    const char *texts[] = {"50",
                           "0Mbit",
                           "1kbit",
                           "5Mbit sideways",
                           "08:00-23:00",
                           "5Mbit, 8-9",
                           "2,5Mbit",
                           "5Mbit 9-5pm",
                           "5Mbit 6Mbit",
                           "100Mbit/20Mbit",
                           "1G,1G,1G,1G,1G,1G,1G,1G,1G"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct rates rates = {0};
        assert_string_equal(setting_rates.read(texts[i], &rates) ? texts[i] : "", "");
    }
}

/* A link that is shared in proportion to what is offered. Rates are in Mbit/s. */
struct link {
    double capacity;
    double owner;
    bool other_way_full;
    double wishes[JOBS][FLOW_COUNT];
    struct observation seen;
    struct throttle throttle;
    struct share shares[JOBS];
    double got[JOBS][FLOW_COUNT]; /* on average over the last run */
};

static void link_prepare(struct link *link, double capacity, double limit, double declared)
{
    *link = (struct link){.capacity = capacity,
                          .seen = {.seconds = STEP,
                                   .limit = limit * MBIT,
                                   .capacity = declared * MBIT,
                                   .automatic = true}};
    for (int job = 0; job < JOBS; job++) {
        link->shares[job].next = job + 1 < JOBS ? &link->shares[job + 1] : NULL;
        for (enum flow flow = 0; flow < FLOW_COUNT; flow++)
            link->shares[job].allowance[flow] = link->seen.limit;
    }
}

static double offer_of(const struct link *link, int job, enum flow flow)
{
    return fmin(link->wishes[job][flow], link->shares[job].allowance[flow] / MBIT);
}

static void run(struct link *link, double seconds)
{
    memset(link->got, 0, sizeof link->got);
    for (long step = lround(seconds / STEP); step > 0; step--) {
        double offered = link->owner;
        for (int i = 0; i < JOBS * FLOW_COUNT; i++)
            offered += offer_of(link, i / FLOW_COUNT, i % FLOW_COUNT);
        double carried = fmin(offered, link->capacity);
        for (int i = 0; i < JOBS * FLOW_COUNT && offered > 0; i++) {
            double rate = offer_of(link, i / FLOW_COUNT, i % FLOW_COUNT) * carried / offered;
            link->shares[i / FLOW_COUNT].moved[i % FLOW_COUNT] = rate * MBIT * STEP;
            link->got[i / FLOW_COUNT][i % FLOW_COUNT] += rate * STEP / seconds;
        }
        link->seen.wire_bytes = carried * MBIT * STEP;
        link->seen.queueing =
            link->other_way_full || (isinf(link->seen.capacity) && offered > link->capacity);
        throttle_step(&link->throttle, &link->seen, link->shares);
    }
}

TEST(nothing_is_slowed_unless_the_admin_asks)
{
    struct link link;
    link_prepare(&link, 100, INFINITY, 100);
    link.seen.automatic = false;
    link.wishes[0][FLOW_SOCKETS] = 800;
    run(&link, 10);
    assert_between(link.got[0][FLOW_SOCKETS], 100, 100);
    assert_int_equal(link.shares[0].restraint, RESTRAINT_NONE);
}

TEST(a_limit_is_shared_evenly_and_none_of_it_is_wasted)
{
    struct link link;
    link_prepare(&link, 1000, 50, INFINITY);
    link.seen.automatic = false;
    link.wishes[0][FLOW_SOCKETS] = 800;
    link.wishes[1][FLOW_FILES] = 100;
    link.wishes[2][FLOW_FILES] = 2;
    run(&link, 3);
    run(&link, 3);
    assert_between(link.got[0][FLOW_SOCKETS], 23, 24);
    assert_between(link.got[1][FLOW_FILES], 23, 24);
    assert_between(link.got[2][FLOW_FILES], 2, 2);
    assert_int_equal(link.shares[0].restraint, RESTRAINT_LIMIT);
    assert_int_equal(link.shares[2].restraint, RESTRAINT_NONE);
}

TEST(a_checkpoint_goes_first_under_a_limit_and_on_a_full_link)
{
    for (int limited = 0; limited < 2; limited++) {
        struct link link;
        link_prepare(&link, limited ? 1000 : 100, limited ? 80 : INFINITY, limited ? 1000 : 100);
        link.wishes[0][FLOW_SOCKETS] = 800;
        run(&link, 5);
        link.wishes[0][FLOW_CHECKPOINTS] = 100;
        run(&link, 1);
        run(&link, 20);
        assert_between(link.got[0][FLOW_CHECKPOINTS], 70, 73);
        assert_between(link.got[0][FLOW_SOCKETS], 7, 9);
    }
}

TEST(the_heaviest_job_yields_to_a_small_one_and_is_let_go_when_calm)
{
    const double declared[] = {100, INFINITY};
    for (size_t i = 0; i < COUNT_OF(declared); i++) {
        struct link link;
        link_prepare(&link, 100, INFINITY, declared[i]);
        link.wishes[0][FLOW_SOCKETS] = 800;
        link.wishes[2][FLOW_SOCKETS] = 6;
        run(&link, 60);
        assert_int_equal(link.shares[0].restraint, RESTRAINT_HEAVY);
        assert_between(link.got[0][FLOW_SOCKETS], 60, 95);
        link.wishes[1][FLOW_FILES] = 100;
        run(&link, 3);
        assert_between(link.got[1][FLOW_FILES], 75, 95);
        assert_int_equal(link.shares[1].restraint, RESTRAINT_NONE);
        assert_int_equal(link.shares[2].restraint, RESTRAINT_NONE);
        memset(link.wishes, 0, sizeof link.wishes);
        run(&link, 8);
        assert_int_equal(link.shares[0].restraint, RESTRAINT_NONE);
        assert_true(isinf(link.shares[0].allowance[FLOW_CHECKPOINTS]));
    }
}

TEST(a_second_heavy_job_is_slowed_too)
{
    struct link link;
    link_prepare(&link, 100, INFINITY, 100);
    link.wishes[0][FLOW_SOCKETS] = 800;
    run(&link, 60);
    link.wishes[1][FLOW_FILES] = 800;
    run(&link, 20);
    run(&link, 10);
    assert_between(link.got[0][FLOW_SOCKETS], 38, 42);
    assert_between(link.got[1][FLOW_FILES], 38, 42);
}

TEST(jobs_make_room_for_the_owner_but_are_not_blamed_for_the_owner)
{
    struct link link;
    link_prepare(&link, 100, INFINITY, 100);
    link.owner = 100;
    link.wishes[0][FLOW_SOCKETS] = 1;
    run(&link, 200);
    assert_int_equal(link.shares[0].restraint, RESTRAINT_NONE);
    link.owner = 50;
    link.wishes[0][FLOW_SOCKETS] = 800;
    run(&link, 5);
    run(&link, 5);
    assert_between(link.got[0][FLOW_SOCKETS], 29, 31);
}

TEST(a_direction_well_under_its_link_rate_is_not_blamed_for_a_queue)
{
    struct link link;
    link_prepare(&link, 100, INFINITY, 100);
    link.other_way_full = true;
    link.wishes[0][FLOW_SOCKETS] = 20;
    run(&link, 30);
    assert_int_equal(link.shares[0].restraint, RESTRAINT_NONE);
}

TEST(a_pacer_saves_nothing_up_and_follows_a_new_rate)
{
    struct pacer pacer = {0};
    assert_between(pacer_add(&pacer, 500, 100, 1000), 5, 5);
    assert_between(pacer_add(&pacer, 0, 100, 1001), 4, 4);
    assert_between(pacer_add(&pacer, 0, 200, 1001), 2, 2);
    assert_between(pacer_add(&pacer, 500, INFINITY, 1001), 0, 0);
}

TEST(only_a_lasting_rise_in_delay_is_a_queue)
{
    struct queue_probe probe = {0};
    const double trips[] = {0.040, 0.090, 0.041, 0.090, 0.090};
    for (size_t i = 0; i < COUNT_OF(trips); i++) {
        queue_probe_add(&probe, trips[i], 1);
        assert_false(queue_probe_sees_queue(&probe, 1));
    }
    queue_probe_add(&probe, 0.090, 1);
    assert_true(queue_probe_sees_queue(&probe, 1));
    assert_false(queue_probe_sees_queue(&probe, 10));
    for (int now = 2; now < 700; now++)
        queue_probe_add(&probe, 0.090, now);
    assert_false(queue_probe_sees_queue(&probe, 700));
}

TEST(slurms_own_cgroup_is_used_and_no_other_is_left)
{
    char folder[PATH_MAX];
    assert_true(cgroup_for_attempt(folder, "/c/slurmstepd.scope/job_7/step_batch/slurm", "7.1.a"));
    assert_string_equal(folder, "/c/slurmstepd.scope/job_7");
    assert_false(cgroup_for_attempt(folder, "/c/system.slice/slurm", "7.1.a"));
    assert_string_equal(folder, "/c/system.slice/slurm/eros-attempt-7.1.a");
    assert_true(cgroup_is_ours_or(folder, "/c/system.slice/slurm"));
    assert_false(cgroup_is_ours_or("/c/system.slice/slurm/container", "/c/system.slice/slurm"));
    assert_false(cgroup_is_ours_or("/c/system.slice/slurmd", "/c/system.slice/slurm"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lowest_rule_that_applies_wins),
        cmocka_unit_test(an_unclear_rule_is_refused),
        cmocka_unit_test(nothing_is_slowed_unless_the_admin_asks),
        cmocka_unit_test(a_limit_is_shared_evenly_and_none_of_it_is_wasted),
        cmocka_unit_test(a_checkpoint_goes_first_under_a_limit_and_on_a_full_link),
        cmocka_unit_test(the_heaviest_job_yields_to_a_small_one_and_is_let_go_when_calm),
        cmocka_unit_test(a_second_heavy_job_is_slowed_too),
        cmocka_unit_test(jobs_make_room_for_the_owner_but_are_not_blamed_for_the_owner),
        cmocka_unit_test(a_direction_well_under_its_link_rate_is_not_blamed_for_a_queue),
        cmocka_unit_test(a_pacer_saves_nothing_up_and_follows_a_new_rate),
        cmocka_unit_test(only_a_lasting_rise_in_delay_is_a_queue),
        cmocka_unit_test(slurms_own_cgroup_is_used_and_no_other_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
