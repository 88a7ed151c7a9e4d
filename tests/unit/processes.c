/* What /proc says of real processes. */
#include "lib/process/processes.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "tests/unit/check.h"

/* The children start at every phase of a second. The kernel rounds their starts down to a tick. */
TEST(a_process_started_in_the_second_of_its_fork)
{
    for (int i = 0; i < 22; i++) {
        double before = clock_time_of_day();
        pid_t pid = fork();
        assert_true(pid >= 0);
        if (pid == 0)
            _exit(pause());
        double after = clock_time_of_day();
        clock_sleep(0.05);
        struct process child;
        bool was_read = process_read(&child, pid);
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
        assert_true(was_read);
        /* A wait between its readings of the two clocks makes the result earlier. */
        double asked = clock_time_of_day();
        time_t started = process_start_time(&child);
        double slack = clock_time_of_day() - asked + 1.0 / (double)sysconf(_SC_CLK_TCK);
        assert_in_range(started, (time_t)(before - slack), (time_t)after);
    }
}

static void *wait_for_signal(void *unused)
{
    pause();
    return unused;
}

static bool await_zombie(pid_t pid)
{
    char path[64];
    struct error gone;
    TEXT_PUT(path, "/proc/%d/stat", pid);
    for (double until = clock_seconds() + 10; clock_seconds() < until; clock_sleep(0.002)) {
        AUTO_FREE char *stat = file_read(path, 4096, NULL, &gone);
        if (stat && strstr(stat, ") Z "))
            return true;
    }
    return false;
}

TEST(a_process_lives_until_its_last_thread_ends)
{
    pid_t pid = fork();
    assert_true(pid >= 0);
    if (pid == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, wait_for_signal, NULL);
        syscall(SYS_exit, 0); /* of this thread alone */
    }
    bool has_lost_main_thread = await_zombie(pid);
    AUTO(processes_release) struct processes own;
    processes_list(&own, geteuid(), NULL);
    kill(pid, SIGKILL);
    waitid(P_PID, pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
    bool outlives_threads = process_read(&(struct process){0}, pid);
    waitpid(pid, NULL, 0);
    assert_true(has_lost_main_thread);
    assert_non_null(processes_find(&own, pid));
    assert_false(outlives_threads);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_process_started_in_the_second_of_its_fork),
        cmocka_unit_test(a_process_lives_until_its_last_thread_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
