/* How jobs are ranked under cgroup version 2, on a folder of plain files, and how loops give way.
 */
#include <linux/ioprio.h>
#include <sys/syscall.h>
#include <time.h>

#include "agent/host/cpu_groups.h"
#include "lib/base/background.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "tests/unit/folder.h"

#define SLICE "system.slice"
#define SCOPE SLICE "/hb5u_slurmstepd.scope"

TEST(the_slice_is_idle_only_while_its_services_cannot_starve)
{
    assert_int_equal(cpu_rank_next(RANK_QUIET, 0, 8, 0), RANK_IDLE);
    assert_int_equal(cpu_rank_next(RANK_IDLE, 0, 1, 0), RANK_IDLE);
    assert_int_equal(cpu_rank_next(RANK_IDLE, 6, 0.01, 0), RANK_IDLE);
    assert_int_equal(cpu_rank_next(RANK_IDLE, 0, 0.01, 0), RANK_CAPPED);
    assert_int_equal(cpu_rank_next(RANK_CAPPED, 0.3, 0.08, 0), RANK_CAPPED);
    assert_int_equal(cpu_rank_next(RANK_CAPPED, 1, 0.08, 0), RANK_IDLE);
    assert_int_equal(cpu_rank_next(RANK_CAPPED, 0, 0, 60), RANK_QUIET);
}

/* Has the jobs use four CPUs for a second. */
static void tend_busy_jobs(struct cpu_groups *groups, enum jobs_place place)
{
    groups->job_seconds -= 4;
    groups->looked_at = groups->looked_at ? clock_seconds() - 1 : 0;
    assert_int_equal(cpu_groups_tend(groups, place, &error), 0);
}

static void create_scope(void)
{
    assert_int_equal(folder_create(SCOPE, 0700, &error), 0);
    write_file(SLICE "/cpu.idle", "0", 0600);
    write_file(SLICE "/cpu.weight", "250", 0600);
    write_file(SCOPE "/cpu.idle", "0", 0600);
    write_file(SCOPE "/cpu.max", "20000 100000", 0600); /* left by an agent that crashed */
    write_file(SCOPE "/cpu.stat", "usage_usec 5000000\n", 0600);
}

TEST(jobs_have_a_quota_for_as_long_as_the_owner_wants_most_cpus)
{
    create_scope();
    char quota[32];
    TEXT_PUT(quota, "%ld 100000", 1000 * sysconf(_SC_NPROCESSORS_ONLN));
    struct cpu_groups groups = {.root = "."};
    tend_busy_jobs(&groups, JOBS_LAST);
    tend_busy_jobs(&groups, JOBS_OUT_OF_THE_WAY);
    assert_file(SCOPE "/cpu.max", quota);
    assert_file(SLICE "/cpu.idle", "0");
    groups.idle_seconds -= 1;
    tend_busy_jobs(&groups, JOBS_OUT_OF_THE_WAY);
    assert_file(SCOPE "/cpu.max", quota);
    groups.idle_seconds -= 1;
    tend_busy_jobs(&groups, JOBS_LAST);
    assert_file(SCOPE "/cpu.max", "max");
    assert_file(SLICE "/cpu.idle", "1");
}

TEST(the_slice_gets_its_own_weight_back)
{
    create_scope();
    struct cpu_groups groups = {.root = "."};
    tend_busy_jobs(&groups, JOBS_LAST);
    assert_file(SCOPE "/cpu.idle", "1");
    assert_file(SCOPE "/cpu.max", "max");
    assert_file(SLICE "/cpu.idle", "0");
    tend_busy_jobs(&groups, JOBS_LAST);
    assert_file(SLICE "/cpu.idle", "1");
    write_file(SLICE "/cpu.weight", "0", 0600);
    tend_busy_jobs(&groups, JOBS_EQUAL);
    assert_file(SCOPE "/cpu.idle", "0");
    assert_file(SLICE "/cpu.idle", "0");
    assert_file(SLICE "/cpu.weight", "250");
}

static long disk_class(void)
{
    return syscall(SYS_ioprio_get, IOPRIO_WHO_PROCESS, 0) >> IOPRIO_CLASS_SHIFT;
}

TEST(a_loop_has_idle_disk_priority_until_it_ends_or_is_hurried)
{
    struct background loop = {0};
    background_set(BACKGROUND_ON);
    background_step(&loop);
    assert_int_equal(disk_class(), IOPRIO_CLASS_IDLE);
    background_end(&loop);
    assert_int_not_equal(disk_class(), IOPRIO_CLASS_IDLE);
    loop = (struct background){0};
    background_step(&loop);
    background_set(BACKGROUND_OFF);
    background_step(&loop);
    assert_int_not_equal(disk_class(), IOPRIO_CLASS_IDLE);
}

TEST(a_crowded_loop_rests_for_thirty_times_its_work)
{
    AUTO_BACKGROUND struct background loop = {0};
    for (clock_t until = clock() + CLOCKS_PER_SEC / 200; clock() < until;)
        ;
    background_set(BACKGROUND_CROWDED);
    double began_at = clock_seconds();
    background_step(&loop);
    background_set(BACKGROUND_OFF);
    assert_true(clock_seconds() - began_at >= 30.0 / 200);
    assert_true(background_has_work());
    assert_false(background_has_work());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_slice_is_idle_only_while_its_services_cannot_starve),
        IN_FOLDER(jobs_have_a_quota_for_as_long_as_the_owner_wants_most_cpus),
        IN_FOLDER(the_slice_gets_its_own_weight_back),
        cmocka_unit_test(a_loop_has_idle_disk_priority_until_it_ends_or_is_hurried),
        cmocka_unit_test(a_crowded_loop_rests_for_thirty_times_its_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
