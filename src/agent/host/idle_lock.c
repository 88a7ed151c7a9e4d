#include "agent/host/idle_lock.h"

#include <fcntl.h>
#include <systemd/sd-bus.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#define LOGIND "org.freedesktop.login1"
#define MANAGER LOGIND, "/org/freedesktop/login1", LOGIND ".Manager"
#define SEAT LOGIND, "/org/freedesktop/login1/seat/seat0", LOGIND ".Seat"

static void release(struct idle_lock *lock)
{
    release_descriptor(&lock->fd);
    lock->fd = -1;
}

/* Like the functions of libsystemd, these return a negated errno. */
static int take(struct idle_lock *lock)
{
    AUTO(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
    int fd;
    int status = sd_bus_call_method(lock->bus, MANAGER, "Inhibit", NULL, &reply, "ssss", "idle",
                                    "eros-agent", "A job is running", "block");
    if (status >= 0 && (status = sd_bus_message_read(reply, "h", &fd)) >= 0)
        lock->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return status;
}

static int follow_logind(struct idle_lock *lock)
{
    AUTO_FREE char *action = NULL;
    int is_due = false;
    int status = sd_bus_get_property_string(lock->bus, MANAGER, "IdleAction", NULL, &action);
    if (status >= 0 && !text_equal(action, "ignore") && !text_equal(action, "lock"))
        status = sd_bus_get_property_trivial(lock->bus, SEAT, "IdleHint", NULL, 'b', &is_due);
    if (status < 0)
        return status;
    if (!is_due)
        release(lock);
    else if (lock->fd < 0)
        return take(lock);
    return 0;
}

void idle_lock_follow(struct idle_lock *lock, bool is_wanted)
{
    if (!is_wanted) {
        release(lock);
        lock->bus = sd_bus_close_unref(lock->bus);
        return;
    }
    if (!lock->bus && sd_bus_open_system(&lock->bus) < 0)
        return;
    /* A lock outlasts its connection, and a restart of logind. */
    int status = follow_logind(lock);
    while (sd_bus_process(lock->bus, NULL) > 0)
        ;
    if (status < 0 && sd_bus_is_open(lock->bus) <= 0)
        lock->bus = sd_bus_close_unref(lock->bus);
}
