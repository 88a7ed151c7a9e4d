/*
 * The part of systemd-logind that announces a suspend or a shutdown, with its defaults. It emits
 * PrepareForSleep or PrepareForShutdown, waits until the delay locks for that are released or 5 s
 * have passed, and then lets the machine go. The sandbox does the going.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <systemd/sd-bus.h>
#include <systemd/sd-event.h>
#include <unistd.h>

#include "lib/base/log.h"
#include "lib/base/options.h"

#define NAME "org.freedesktop.login1"
#define OBJECT "/org/freedesktop/login1", NAME ".Manager"
#define MAX_LOCKS 64

static const struct usage usage = {
    .operands = "READY_FILE",
    .least = 1,
    .most = 1,
    .about = "Stands in for systemd-logind on the system bus, and then creates READY_FILE.\n"
             "  SIGPWR    announces a shutdown, and exits once that may go on\n"
             "  SIGUSR1   announces a suspend, and prints \"suspending\" once that may go on\n"
             "  SIGUSR2   announces the resume\n",
};

struct lock {
    sd_event_source *release; /* NULL in a free slot */
    bool delays_sleep;
    bool delays_shutdown;
};

static struct logind {
    sd_event *loop;
    sd_bus *bus;
    sd_event_source *deadline; /* set while the locks are waited for */
    int sleeping;
    int stopping;
    uint64_t delay_microseconds;
    struct lock locks[MAX_LOCKS];
} logind = {.delay_microseconds = 5000000};

static bool delays_now(const struct lock *lock)
{
    return (logind.sleeping && lock->delays_sleep) || (logind.stopping && lock->delays_shutdown);
}

static int go_on(void)
{
    logind.deadline = sd_event_source_disable_unref(logind.deadline);
    puts(logind.stopping ? "powering off" : "suspending");
    return logind.stopping ? sd_event_exit(logind.loop, 0) : 0;
}

static int go_on_if_free(void)
{
    for (size_t i = 0; i < MAX_LOCKS; i++)
        if (logind.locks[i].release && delays_now(&logind.locks[i]))
            return 0;
    return logind.deadline ? go_on() : 0;
}

static int on_deadline(sd_event_source *source, uint64_t now, void *unused)
{
    (void)source, (void)now, (void)unused;
    puts("a delay lock is still held, but its time is up");
    return go_on();
}

static int on_release(sd_event_source *source, int fd, uint32_t events, void *slot)
{
    (void)events;
    struct lock *lock = slot;
    lock->release = sd_event_source_disable_unref(source);
    close(fd);
    puts("released");
    return go_on_if_free();
}

/* A lock is the writing end of a pipe, and is released when its last copy is closed. */
static int inhibit(sd_bus_message *call, void *unused, sd_bus_error *error)
{
    (void)unused;
    const char *what;
    const char *mode;
    if (sd_bus_message_read(call, "ssss", &what, NULL, NULL, &mode) < 0 ||
        strcmp(mode, "delay") != 0)
        return -EINVAL;
    struct lock wanted = {.delays_sleep = strstr(what, "sleep"),
                          .delays_shutdown = strstr(what, "shutdown")};
    if (delays_now(&wanted))
        return sd_bus_error_set(error, NAME ".OperationInProgress", "it is too late to delay that");
    struct lock *lock = logind.locks;
    while (lock->release)
        if (++lock == logind.locks + MAX_LOCKS)
            return -ENOBUFS;
    int ends[2];
    if (pipe(ends) < 0)
        return -errno;
    *lock = wanted;
    int status = sd_event_add_io(logind.loop, &lock->release, ends[0], 0, on_release, lock);
    if (status >= 0) {
        printf("locked %s %s\n", what, mode);
        status = sd_bus_reply_method_return(call, "h", ends[1]);
    } else {
        close(ends[0]);
    }
    close(ends[1]);
    return status;
}

static int on_command(sd_event_source *source, const struct signalfd_siginfo *command, void *unused)
{
    (void)source, (void)unused;
    if (logind.stopping)
        return 0;
    logind.deadline = sd_event_source_disable_unref(logind.deadline);
    logind.sleeping = command->ssi_signo == SIGUSR1;
    logind.stopping = command->ssi_signo == SIGPWR;
    bool going = logind.sleeping || logind.stopping;
    const char *signal = logind.stopping ? "PrepareForShutdown" : "PrepareForSleep";
    printf("%s %s\n", signal, going ? "true" : "false");
    int status = sd_bus_emit_signal(logind.bus, OBJECT, signal, "b", going);
    if (status >= 0 && going)
        status = sd_event_add_time_relative(logind.loop, &logind.deadline, CLOCK_MONOTONIC,
                                            logind.delay_microseconds, 1, on_deadline, NULL);
    return status < 0 ? sd_event_exit(logind.loop, status) : go_on_if_free();
}

static const sd_bus_vtable manager[] = {
    SD_BUS_VTABLE_START(0),
    SD_BUS_METHOD("Inhibit", "ssss", "h", inhibit, SD_BUS_VTABLE_UNPRIVILEGED),
    SD_BUS_PROPERTY("PreparingForSleep", "b", NULL, offsetof(struct logind, sleeping), 0),
    SD_BUS_PROPERTY("PreparingForShutdown", "b", NULL, offsetof(struct logind, stopping), 0),
    SD_BUS_PROPERTY("InhibitDelayMaxUSec", "t", NULL, offsetof(struct logind, delay_microseconds),
                    0),
    SD_BUS_VTABLE_END,
};

static int obey(int number)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, number);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    return sd_event_add_signal(logind.loop, NULL, number, on_command, NULL);
}

/* Like the functions of libsystemd, it returns a negated errno. */
static int serve(const char *ready_file)
{
    int status;
    if ((status = sd_event_default(&logind.loop)) < 0 || (status = obey(SIGPWR)) < 0 ||
        (status = obey(SIGUSR1)) < 0 || (status = obey(SIGUSR2)) < 0 ||
        (status = sd_bus_open_system(&logind.bus)) < 0 ||
        (status = sd_bus_add_object_vtable(logind.bus, NULL, OBJECT, manager, &logind)) < 0 ||
        (status = sd_bus_request_name(logind.bus, NAME, 0)) < 0 ||
        (status = sd_bus_attach_event(logind.bus, logind.loop, 0)) < 0 ||
        (status = sd_bus_set_exit_on_disconnect(logind.bus, true)) < 0)
        return status;
    int ready = creat(ready_file, 0644);
    if (ready < 0)
        return -errno;
    close(ready);
    return sd_event_loop(logind.loop);
}

int main(int argc, char **argv)
{
    struct error error;
    int first = options_parse(argc, argv, NULL, &usage, &error);
    if (first < 0)
        return complain(&error);
    setlinebuf(stdout);
    int status = serve(argv[first]);
    if (status < 0)
        log_line("cannot serve on the system bus: %s", strerror(-status));
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
