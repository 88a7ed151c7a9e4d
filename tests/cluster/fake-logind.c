/*
 * The part of logind that suspends, for a node that cannot. SIGUSR1 announces a suspend and prints
 * "suspending" once the delay lock is released; SIGUSR2 announces the resume.
 */
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <systemd/sd-bus.h>
#include <systemd/sd-event.h>
#include <unistd.h>

#define OBJECT "/org/freedesktop/login1", "org.freedesktop.login1.Manager"

static struct logind {
    sd_bus *bus;
    int sleeping;
    int stopping;
    uint64_t delay_microseconds;
} logind = {.delay_microseconds = 30000000};

static int on_release(sd_event_source *source, int fd, uint32_t events, void *unused)
{
    (void)events, (void)unused;
    puts(logind.sleeping ? "suspending" : "released");
    sd_event_source_disable_unref(source);
    return close(fd);
}

static int inhibit(sd_bus_message *call, void *unused, sd_bus_error *error)
{
    (void)unused, (void)error;
    const char *what;
    const char *mode;
    int ends[2];
    sd_event_source *source;
    if (sd_bus_message_read(call, "ssss", &what, NULL, NULL, &mode) < 0 || pipe(ends) < 0)
        return -EINVAL;
    sd_event_add_io(sd_bus_get_event(logind.bus), &source, ends[0], 0, on_release, NULL);
    printf("locked %s %s\n", what, mode);
    int status = sd_bus_reply_method_return(call, "h", ends[1]);
    close(ends[1]);
    return status;
}

static int announce(sd_event_source *source, const struct signalfd_siginfo *received, void *unused)
{
    (void)source, (void)unused;
    logind.sleeping = received->ssi_signo == SIGUSR1;
    return sd_bus_emit_signal(logind.bus, OBJECT, "PrepareForSleep", "b", logind.sleeping);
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

int main(void)
{
    setlinebuf(stdout);
    sigset_t commands;
    sigemptyset(&commands);
    sigaddset(&commands, SIGUSR1);
    sigaddset(&commands, SIGUSR2);
    sigprocmask(SIG_BLOCK, &commands, NULL);
    sd_event *loop;
    if (sd_event_default(&loop) < 0 || sd_bus_open_system(&logind.bus) < 0 ||
        sd_bus_add_object_vtable(logind.bus, NULL, OBJECT, manager, &logind) < 0 ||
        sd_bus_request_name(logind.bus, "org.freedesktop.login1", 0) < 0 ||
        sd_bus_attach_event(logind.bus, loop, 0) < 0 ||
        sd_event_add_signal(loop, NULL, SIGUSR1, announce, NULL) < 0 ||
        sd_event_add_signal(loop, NULL, SIGUSR2, announce, NULL) < 0)
        return 1;
    printf("ready %d\n", getpid());
    return sd_event_loop(loop);
}
