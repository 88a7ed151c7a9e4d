/* What /proc says of real processes. */
#include "lib/process/processes.h"

#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "tests/unit/check.h"

static double time_of_day(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The children start at every phase of a second. The kernel rounds their starts down to a tick. */
TEST(a_process_started_in_the_second_of_its_fork)
{
    for (int i = 0; i < 22; i++) {
        double before = time_of_day();
        pid_t pid = fork();
        assert_true(pid >= 0);
        if (pid == 0)
            _exit(pause());
        double after = time_of_day();
        clock_sleep(0.05);
        struct process child;
        bool was_read = process_read(&child, pid);
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
        assert_true(was_read);
        /* A wait between its readings of the two clocks makes the result earlier. */
        double asked = time_of_day();
        time_t started = process_start_time(&child);
        double slack = time_of_day() - asked + 1.0 / (double)sysconf(_SC_CLK_TCK);
        assert_in_range(started, (time_t)(before - slack), (time_t)after);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_process_started_in_the_second_of_its_fork),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
