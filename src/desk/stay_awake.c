#include "desk/stay_awake.h"

#include <errno.h>

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/process/processes.h"

#define WHO "eros"
#define WHY "A job is running"

#define GNOME_SESSION                                                                              \
    "org.gnome.SessionManager", "/org/gnome/SessionManager", "org.gnome.SessionManager"
#define GNOME_IDLE_MONITOR                                                                         \
    "org.gnome.Mutter.IdleMonitor", "/org/gnome/Mutter/IdleMonitor/Core",                          \
        "org.gnome.Mutter.IdleMonitor"
#define GNOME_PRESENCE                                                                             \
    "org.gnome.SessionManager", "/org/gnome/SessionManager/Presence",                              \
        "org.gnome.SessionManager.Presence"
#define GNOME_PRESENCE_IDLE 3U
#define GNOME_INHIBIT_SUSPEND 4U
#define UNTOUCHED_SECONDS 30 /* a locked screen counts as idle even while it is used */
#define LAST_CALL_SECONDS (15 * 60 - 30)
#define RESTART_SECONDS 3 /* for mutter to restart its idle time, which is then no touch */
#define SEARCH_SECONDS 10

#define BUS_ITSELF "org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus"
#define KDE_POLICY "org.kde.Solid.PowerManagement.PolicyAgent"
#define KDE_POLICY_PATH "/org/kde/Solid/PowerManagement/PolicyAgent"
#define KDE_INTERRUPT_SESSION 1U

/* gsd-power is the program that would suspend the machine. */
static sd_bus *connect_to_gnome(void)
{
    AUTO(processes_release) struct processes own;
    processes_list(&own, getuid(), NULL);
    for (size_t i = 0; i < own.count; i++) {
        if (!text_equal(own.items[i].name, "gsd-power"))
            continue;
        AUTO_FREE char *address = process_variable(own.items[i].pid, "DBUS_SESSION_BUS_ADDRESS");
        sd_bus *bus = bus_connect(address);
        if (bus)
            return bus;
    }
    return NULL;
}

/* Like the functions of libsystemd, these return a negated errno. */
static int ask_gnome_if_due(struct gnome *gnome, double idle_seconds)
{
    if (idle_seconds < UNTOUCHED_SECONDS)
        return 0;
    uint32_t presence = 0;
    int status =
        sd_bus_get_property_trivial(gnome->bus, GNOME_PRESENCE, "status", NULL, 'u', &presence);
    if (status < 0 || (presence != GNOME_PRESENCE_IDLE && idle_seconds < LAST_CALL_SECONDS))
        return status;
    AUTO(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
    status = sd_bus_call_method(gnome->bus, GNOME_SESSION, "Inhibit", NULL, &reply, "susu", WHO, 0U,
                                WHY, GNOME_INHIBIT_SUSPEND);
    gnome->asked_at = clock_seconds();
    return status < 0 ? status : sd_bus_message_read(reply, "u", &gnome->cookie);
}

static int follow_gnome(struct gnome *gnome)
{
    AUTO(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
    uint64_t milliseconds = 0;
    int status =
        sd_bus_call_method(gnome->bus, GNOME_IDLE_MONITOR, "GetIdletime", NULL, &reply, "");
    if (status < 0 || (status = sd_bus_message_read(reply, "t", &milliseconds)) < 0)
        return status;
    double idle_seconds = (double)milliseconds / 1000;
    if (!gnome->cookie)
        return ask_gnome_if_due(gnome, idle_seconds);
    if (idle_seconds + RESTART_SECONDS >= clock_seconds() - gnome->asked_at)
        return 0;
    status =
        sd_bus_call_method(gnome->bus, GNOME_SESSION, "Uninhibit", NULL, NULL, "u", gnome->cookie);
    gnome->cookie = 0;
    return status;
}

void gnome_stay_awake(struct gnome *gnome)
{
    if (!bus_is_alive(&gnome->bus) && clock_seconds() >= gnome->next_search) {
        gnome->bus = connect_to_gnome();
        gnome->cookie = 0;
        gnome->next_search = clock_seconds() + SEARCH_SECONDS;
    }
    if (gnome->bus && follow_gnome(gnome) < 0)
        gnome->bus = sd_bus_close_unref(gnome->bus);
}

void kde_stay_awake(struct kde *kde, sd_bus *bus)
{
    AUTO(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
    const char *name;
    if (sd_bus_call_method(bus, BUS_ITSELF, "GetNameOwner", NULL, &reply, "s", KDE_POLICY) < 0 ||
        sd_bus_message_read(reply, "s", &name) < 0 || text_equal(name, kde->asked))
        return;
    int status = sd_bus_call_method(bus, name, KDE_POLICY_PATH, KDE_POLICY, "AddInhibition", NULL,
                                    NULL, "uss", KDE_INTERRUPT_SESSION, WHO, WHY);
    if (status >= 0 || status == -ETIMEDOUT)
        TEXT_PUT(kde->asked, "%s", name);
}
