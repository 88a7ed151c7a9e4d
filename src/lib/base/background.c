#include "lib/base/background.h"

#include <errno.h>
#include <linux/ioprio.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>

#include "lib/base/clock.h"

#define REST_FOR_WORK 30
#define LEAST_WORK_SECONDS 0.001
#define MOST_WORK_SECONDS 0.02 /* any more was done before the CPUs were wanted */
#define NAP_SECONDS 0.05

static _Atomic enum background_mode current_mode;
static atomic_bool has_work;

void background_set(enum background_mode mode)
{
    current_mode = mode;
}

bool background_has_work(void)
{
    return atomic_exchange(&has_work, false);
}

int disk_priority_set(int thread, bool is_idle)
{
    int class = is_idle ? IOPRIO_CLASS_IDLE : IOPRIO_CLASS_NONE;
    return (int)syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, thread, class << IOPRIO_CLASS_SHIFT);
}

/* It goes by the thread's whole CPU time, so what is done between small files counts too. */
static void sleep_for_work_done(void)
{
    static _Thread_local double rested_at;
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    double used = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
    if (used - rested_at < LEAST_WORK_SECONDS)
        return;
    double until = clock_seconds() + REST_FOR_WORK * MIN(used - rested_at, MOST_WORK_SECONDS);
    rested_at = used;
    for (double left; current_mode == BACKGROUND_CROWDED && (left = until - clock_seconds()) > 0;) {
        has_work = true;
        clock_sleep(MIN(left, NAP_SECONDS));
    }
}

void background_step(struct background *loop)
{
    has_work = true;
    if (current_mode == BACKGROUND_CROWDED)
        sleep_for_work_done();
    bool is_idle = current_mode != BACKGROUND_OFF;
    if (is_idle != loop->has_idle_disk)
        disk_priority_set(0, is_idle);
    loop->has_idle_disk = is_idle;
}

void background_end(struct background *loop)
{
    int loops_errno = errno;
    if (loop->has_idle_disk)
        disk_priority_set(0, false);
    errno = loops_errno;
}
