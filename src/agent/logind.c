#include "agent/logind.h"

#include <errno.h>
#include <fcntl.h>
#include <systemd/sd-bus.h>

#include "agent/leave.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"

#define LOGIND "org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager"
/* A logind that restarts during a suspend never announces the resume. */
#define LOGIND_HAS_STARTED                                                                         \
    "type='signal',sender='org.freedesktop.DBus',member='NameOwnerChanged',"                       \
    "arg0='org.freedesktop.login1',arg1=''"
#define RETRY_SECONDS 10
#define FAREWELL_SECONDS 1.0 /* of logind's delay, kept for saying that the node is off */

struct delay {
    struct agent *agent;
    int lock;
    bool has_left;
};

static int take_lock(struct delay *delay, sd_bus *bus)
{
    AUTO(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
    int fd;
    int status = sd_bus_call_method(bus, LOGIND, "Inhibit", NULL, &reply, "ssss", "sleep:shutdown",
                                    "eros-agent", "Saving the running jobs' work", "delay");
    if (status >= 0 && (status = sd_bus_message_read(reply, "h", &fd)) >= 0)
        delay->lock = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return status;
}

static void release_lock(struct delay *delay)
{
    release_descriptor(&delay->lock);
    delay->lock = -1;
}

/* Any user can send us a signal, so a signal only prompts us to ask logind. */
static int follow_logind(struct delay *delay, sd_bus *bus)
{
    int sleeping = 0;
    int stopping = 0;
    uint64_t microseconds = 0;
    int status =
        sd_bus_get_property_trivial(bus, LOGIND, "PreparingForSleep", NULL, 'b', &sleeping);
    if (status >= 0)
        status =
            sd_bus_get_property_trivial(bus, LOGIND, "PreparingForShutdown", NULL, 'b', &stopping);
    if (status >= 0)
        status = sd_bus_get_property_trivial(bus, LOGIND, "InhibitDelayMaxUSec", NULL, 't',
                                             &microseconds);
    if (status < 0)
        return status;
    bool going = sleeping || stopping;
    if (going && !delay->has_left) {
        double patience = (double)microseconds / 1e6 - FAREWELL_SECONDS;
        /* A shutdown goes on to stop our unit, and systemd then waits for as long as jobs need. */
        if (sleeping)
            agent_leave(delay->agent, "suspended", patience);
        else
            agent_wind_down(delay->agent, "shutting down", patience);
        release_lock(delay);
    } else if (!going && delay->has_left) {
        agent_return(delay->agent);
    }
    delay->has_left = going;
    return going || delay->lock >= 0 ? 0 : take_lock(delay, bus);
}

static int on_signal(sd_bus_message *message, void *delay, sd_bus_error *unused)
{
    (void)unused;
    int status = follow_logind(delay, sd_bus_message_get_bus(message));
    if (status < 0)
        sd_bus_close(sd_bus_message_get_bus(message));
    return 0;
}

/* Returns a negated errno once the bus is of no more use. */
static int listen_to_logind(struct delay *delay)
{
    AUTO(sd_bus_flush_close_unrefp) sd_bus *bus = NULL;
    int status = sd_bus_open_system(&bus);
    if (status >= 0)
        status = sd_bus_match_signal(bus, NULL, LOGIND, "PrepareForSleep", on_signal, delay);
    if (status >= 0)
        status = sd_bus_match_signal(bus, NULL, LOGIND, "PrepareForShutdown", on_signal, delay);
    if (status >= 0)
        status = sd_bus_add_match(bus, NULL, LOGIND_HAS_STARTED, on_signal, delay);
    if (status >= 0)
        status = follow_logind(delay, bus);
    while (status >= 0 || status == -EINTR)
        if ((status = sd_bus_process(bus, NULL)) == 0)
            status = sd_bus_wait(bus, UINT64_MAX);
    return status;
}

void *logind_run(void *agent)
{
    struct delay delay = {.agent = agent, .lock = -1};
    for (struct error error, last = {0};; clock_sleep(RETRY_SECONDS)) {
        errno = -listen_to_logind(&delay);
        error_set_errno(&error, "without logind, a suspend counts as a pulled plug");
        log_changed(&last, &error);
        release_lock(&delay);
    }
    return NULL;
}
