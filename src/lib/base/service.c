#include "lib/base/service.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "lib/base/log.h"

#define UNWATCHED_MICROSECONDS 3600000000ULL

static sigset_t awaited_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

int service_prepare(struct error *error)
{
    if (geteuid() != 0)
        return fail(error, "must run as root, to move each job's files as that job's user");
    umask(0); /* every file is created with the mode that it should have */
    signal(SIGPIPE, SIG_IGN);
    sigset_t signals = awaited_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    /* The commands that a reload left running are still our children. */
    while (waitpid(-1, NULL, WNOHANG) > 0)
        ;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    return 0;
}

/* Returns only if it fails. */
static void reload(const struct service *service, const char *program)
{
    struct error error;
    if (service->check_reload(service->context, &error) == 0) {
        log_line("reloading");
        sd_notify(0, "RELOADING=1");
        close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
        execv(program, service->argv);
        error_set_errno(&error, "cannot run %s", program);
    }
    log_line("not reloaded: %s", error.text);
    sd_notify(0, "READY=1");
}

void service_run(const struct service *service)
{
    /* Read now: once the file is replaced, the link no longer gives its path. */
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        log_line("cannot reload later: /proc/self/exe: %s", strerror(errno));
    uint64_t watchdog = UNWATCHED_MICROSECONDS;
    sd_watchdog_enabled(false, &watchdog);
    uint64_t pause = watchdog / 3;
    struct timespec interval = {(time_t)(pause / 1000000), (long)(pause % 1000000) * 1000};
    sigset_t signals = awaited_signals();

    sd_notify(0, "READY=1");
    for (int received = 0; received != SIGTERM && received != SIGINT;
         received = sigtimedwait(&signals, NULL, &interval)) {
        if (received == SIGHUP)
            reload(service, program);
        if (service->is_healthy(service->context))
            sd_notify(0, "WATCHDOG=1");
    }
    sd_notify(0, "STOPPING=1");
}
