/*
 * The one notification that we keep on the desktop; a new one takes its place.
 *
 * Whatever a job's user has written goes into the title, which the specification keeps free of
 * markup. The body, in which desktops follow markup and links, is always our own text.
 */
#ifndef EROS_DESK_NOTIFICATION_H
#define EROS_DESK_NOTIFICATION_H

#include <stdint.h>

#include "desk/bus.h"
#include "lib/config/desk.h"

struct notification {
    char title[DESK_TITLE_SIZE];
    int tries_left; /* just after a login, nothing shows notifications yet */
    double next_try;
    uint32_t id; /* 0 while none is shown */
};

/* Takes any bytes, and wants a UTF-8 locale. */
void notification_set(struct notification *notification, const char *title);
/* Shows it, if that is still due. */
void notification_follow(struct notification *notification, sd_bus *bus);
void notification_withdraw(const struct notification *notification, sd_bus *bus);

#endif
