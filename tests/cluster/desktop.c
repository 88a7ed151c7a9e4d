/*
 * Usage: desktop notifications|gnome|kde [IDLE_FILE]
 * Stands in for that part of a desktop on the session bus, and prints each request with the user
 * who made it. For GNOME, writing "SECONDS PRESENCE" to IDLE_FILE sets the time since the last
 * touch, and the session's presence.
 */
#include <errno.h>
#include <systemd/sd-bus.h>

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

#define ANYONE SD_BUS_VTABLE_UNPRIVILEGED
#define NOTIFICATION_ID 7U
#define COOKIE 42U

static const char *idle_file;
static double idle_since; /* as in mutter, the first inhibitor and the end of the last restart it */
static uint32_t presence;
static sd_bus_track *inhibitors;

static void print_sender(sd_bus_message *call)
{
    AUTO(sd_bus_creds_unrefp) sd_bus_creds *sender = NULL;
    uid_t uid = (uid_t)-1;
    if (sd_bus_query_sender_creds(call, SD_BUS_CREDS_EUID, &sender) >= 0)
        sd_bus_creds_get_euid(sender, &uid);
    printf("%u: ", uid);
}

static int notify(sd_bus_message *call, UNUSED void *context, UNUSED sd_bus_error *error)
{
    uint32_t replaces;
    const char *title;
    const char *body;
    if (sd_bus_message_read(call, "susss", NULL, &replaces, NULL, &title, &body) < 0)
        return -EINVAL;
    print_sender(call);
    printf("%s %s\n%s\n", replaces == NOTIFICATION_ID ? "replace" : "show", title, body);
    return sd_bus_reply_method_return(call, "u", NOTIFICATION_ID);
}

static int withdraw(sd_bus_message *call, UNUSED void *context, UNUSED sd_bus_error *error)
{
    uint32_t id;
    if (sd_bus_message_read(call, "u", &id) < 0 || id != NOTIFICATION_ID)
        return -EINVAL;
    puts("withdrawn");
    return sd_bus_reply_method_return(call, "");
}

static int get_idle_time(sd_bus_message *call, UNUSED void *context, UNUSED sd_bus_error *error)
{
    struct error absent;
    char *rest;
    AUTO_FREE char *text = file_read(idle_file, 64, NULL, &absent);
    if (text && *text) {
        idle_since = clock_seconds() - strtod(text, &rest);
        presence = (uint32_t)strtoul(rest, NULL, 10);
        unlink(idle_file);
    }
    return sd_bus_reply_method_return(call, "t", (uint64_t)((clock_seconds() - idle_since) * 1000));
}

static int inhibit(sd_bus_message *call, UNUSED void *context, UNUSED sd_bus_error *error)
{
    uint32_t flags;
    int status = sd_bus_message_has_signature(call, "susu")
                     ? sd_bus_message_read(call, "susu", NULL, NULL, NULL, &flags)
                     : sd_bus_message_read(call, "uss", &flags, NULL, NULL);
    if (status < 0 || (status = sd_bus_track_add_sender(inhibitors, call)) < 0)
        return status;
    if (sd_bus_track_count(inhibitors) == 1)
        idle_since = clock_seconds();
    print_sender(call);
    printf("inhibit %u\n", flags);
    return sd_bus_reply_method_return(call, "u", COOKIE);
}

static int uninhibit(sd_bus_message *call, UNUSED void *context, UNUSED sd_bus_error *error)
{
    uint32_t cookie;
    if (sd_bus_message_read(call, "u", &cookie) < 0 || cookie != COOKIE)
        return -EINVAL;
    sd_bus_track_remove_sender(inhibitors, call);
    return sd_bus_reply_method_return(call, "");
}

static int on_no_inhibitor(UNUSED sd_bus_track *track, UNUSED void *context)
{
    idle_since = clock_seconds();
    puts("may suspend");
    return 1;
}

static const sd_bus_vtable notifications[] = {
    SD_BUS_VTABLE_START(0),
    SD_BUS_METHOD("Notify", "susssasa{sv}i", "u", notify, ANYONE),
    SD_BUS_METHOD("CloseNotification", "u", "", withdraw, ANYONE),
    SD_BUS_VTABLE_END,
};
static const sd_bus_vtable idle_monitor[] = {
    SD_BUS_VTABLE_START(0),
    SD_BUS_METHOD("GetIdletime", "", "t", get_idle_time, ANYONE),
    SD_BUS_VTABLE_END,
};
static const sd_bus_vtable session_manager[] = {
    SD_BUS_VTABLE_START(0),
    SD_BUS_METHOD("Inhibit", "susu", "u", inhibit, ANYONE),
    SD_BUS_METHOD("Uninhibit", "u", "", uninhibit, ANYONE),
    SD_BUS_VTABLE_END,
};
static const sd_bus_vtable session_presence[] = {
    SD_BUS_VTABLE_START(0),
    SD_BUS_PROPERTY("status", "u", NULL, 0, 0),
    SD_BUS_VTABLE_END,
};
static const sd_bus_vtable policy_agent[] = {
    SD_BUS_VTABLE_START(0),
    SD_BUS_METHOD("AddInhibition", "uss", "u", inhibit, ANYONE),
    SD_BUS_VTABLE_END,
};

static const struct service {
    const char *part;
    const char *name;
    const char *path;
    const sd_bus_vtable *methods;
} services[] = {
    {"notifications", "org.freedesktop.Notifications", "/org/freedesktop/Notifications",
     notifications},
    {"gnome", "org.gnome.Mutter.IdleMonitor", "/org/gnome/Mutter/IdleMonitor/Core", idle_monitor},
    {"gnome", "org.gnome.SessionManager", "/org/gnome/SessionManager", session_manager},
    {"gnome", "org.gnome.SessionManager.Presence", "/org/gnome/SessionManager/Presence",
     session_presence},
    {"kde", "org.kde.Solid.PowerManagement.PolicyAgent",
     "/org/kde/Solid/PowerManagement/PolicyAgent", policy_agent},
};

int main(int argc, char **argv)
{
    sd_bus *bus;
    if (argc < 2 || sd_bus_open_user(&bus) < 0 ||
        sd_bus_track_new(bus, &inhibitors, on_no_inhibitor, NULL) < 0)
        return EXIT_FAILURE;
    idle_file = argv[2];
    setlinebuf(stdout);
    for (const struct service *service = services; service < services + COUNT_OF(services);
         service++)
        if (text_equal(service->part, argv[1]) &&
            (sd_bus_add_object_vtable(bus, NULL, service->path, service->name, service->methods,
                                      &presence) < 0 ||
             sd_bus_request_name(bus, service->name, 0) < 0))
            return EXIT_FAILURE;
    for (int status = 0; status >= 0 || status == -EINTR;)
        if ((status = sd_bus_process(bus, NULL)) == 0)
            status = sd_bus_wait(bus, UINT64_MAX);
    return EXIT_SUCCESS;
}
