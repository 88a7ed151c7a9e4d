/* The size of a node's reserve, and which job is blamed when it is reached. */
#include "agent/work/disk_use.h"
#include "tests/unit/check.h"

#define GB 1000000000LL
#define MARGIN GB

TEST(the_reserve_is_5_gb_or_5_percent_but_leaves_a_small_disk_of_use)
{
    assert_int_equal(reserve_by_default(2000 * GB), 100 * GB);
    assert_int_equal(reserve_by_default(100 * GB), 5 * GB);
    assert_int_equal(reserve_by_default(25 * GB), 5 * GB);
    assert_int_equal(reserve_by_default(10 * GB), 2 * GB);
    assert_int_equal(reserve_by_default(100 << 20), 20 << 20);
    assert_int_equal(reserve_by_default(30 << 20), 16 << 20);
}

/* 0 for none. */
static int64_t blamed(struct disk_use first, struct disk_use second, int64_t lost)
{
    first.job_id = 1;
    second.job_id = 2;
    const struct disk_use *cause =
        disk_use_find_filler((struct disk_use[]){first, second}, 2, lost, MARGIN);
    return cause ? cause->job_id : 0;
}

static const struct disk_use small = {.total = 4096, .written = 4096, .recent = 4096};
static const struct disk_use settled = {.total = 60 * GB, .written = 60 * GB};

TEST(a_runaway_goes_before_a_larger_job_that_has_stopped_growing)
{
    struct disk_use runaway = {.total = 9 * GB, .written = 9 * GB, .recent = 9 * GB};
    assert_int_equal(blamed(settled, runaway, 9 * GB), 2);
    assert_int_equal(blamed(runaway, settled, 18 * GB), 1);
}

TEST(the_last_straw_is_not_blamed_for_what_another_has_written)
{
    assert_int_equal(blamed(small, settled, 4096), 2);
}

TEST(no_job_is_blamed_for_the_owner_or_for_its_inputs)
{
    assert_int_equal(blamed(small, settled, 20 * GB), 0);
    assert_int_equal(blamed(small, (struct disk_use){.total = 60 * GB}, 0), 0);
    assert_null(disk_use_find_filler(NULL, 0, 0, MARGIN));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reserve_is_5_gb_or_5_percent_but_leaves_a_small_disk_of_use),
        cmocka_unit_test(a_runaway_goes_before_a_larger_job_that_has_stopped_growing),
        cmocka_unit_test(the_last_straw_is_not_blamed_for_what_another_has_written),
        cmocka_unit_test(no_job_is_blamed_for_the_owner_or_for_its_inputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
