#include "desk/notification.h"

#include <errno.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

#define NOTIFICATIONS                                                                              \
    "org.freedesktop.Notifications", "/org/freedesktop/Notifications",                             \
        "org.freedesktop.Notifications"
#define TRIES 12
#define RETRY_SECONDS 5
#define DESKTOPS_OWN_TIMEOUT (-1)

static const char body[] = "To stop it and take the machine back, run: eros pause\n"
                           "To see what it uses: eros status\n"
                           "For no more of these messages: eros notify off";

/* These would turn the direction of our own words after a job's name. */
static bool sets_direction(wchar_t character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

void notification_set(struct notification *notification, const char *title)
{
    *notification->title = '\0';
    while (*title) {
        wchar_t character;
        size_t left = strlen(title);
        size_t bytes = mbrtowc(&character, title, left, &(mbstate_t){0});
        bool is_valid = bytes <= left;
        if (is_valid && iswprint((wint_t)character) && !sets_direction(character))
            TEXT_APPEND(notification->title, "%.*s", (int)bytes, title);
        else
            TEXT_APPEND(notification->title, "?");
        title += is_valid ? bytes : 1;
    }
    notification->tries_left = TRIES;
    notification->next_try = 0;
}

void notification_follow(struct notification *notification, sd_bus *bus)
{
    if (notification->tries_left == 0 || clock_seconds() < notification->next_try)
        return;
    notification->tries_left--;
    notification->next_try = clock_seconds() + RETRY_SECONDS;
    AUTO(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
    int status = sd_bus_call_method(bus, NOTIFICATIONS, "Notify", NULL, &reply, "susssasa{sv}i",
                                    "eros", notification->id, "computer", notification->title, body,
                                    0, 1, "suppress-sound", "b", true, DESKTOPS_OWN_TIMEOUT);
    if (status >= 0)
        sd_bus_message_read(reply, "u", &notification->id);
    /* A slow desktop will still show it. */
    if (status >= 0 || status == -ETIMEDOUT)
        notification->tries_left = 0;
}

void notification_withdraw(const struct notification *notification, sd_bus *bus)
{
    if (notification->id)
        sd_bus_call_method(bus, NOTIFICATIONS, "CloseNotification", NULL, NULL, "u",
                           notification->id);
}
