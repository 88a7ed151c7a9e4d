/*
 * Keeps GNOME and KDE from suspending an idle machine. Each has its own timer, and neither can be
 * asked through logind: GNOME ignores a lock on "idle", KDE keeps the screen on for one, and a lock
 * on "sleep" would refuse the owner too. So each is asked on its own bus, for the suspend alone.
 * Both forget the request when our connection ends.
 *
 * Asking GNOME has two side effects. gnome-session passes the request on to logind, as a lock on
 * "sleep". And mutter restarts its idle time, which would put off the screen's lock. So we ask only
 * once the screen has blanked, or else just before the earliest suspend that GNOME's settings
 * offer. We take the request back within a second when somebody touches the machine.
 */
#ifndef EROS_DESK_STAY_AWAKE_H
#define EROS_DESK_STAY_AWAKE_H

#include <stdint.h>

#include "desk/bus.h"

struct gnome {
    sd_bus *bus; /* its own, since the login screen does not use its user's */
    double next_search;
    uint32_t cookie; /* 0 while nothing is asked */
    double asked_at;
};

struct kde {
    char asked[64]; /* the bus name of the PowerDevil that has our request */
};

/* Call these each second. They do nothing on another desktop. */
void gnome_stay_awake(struct gnome *gnome);
void kde_stay_awake(struct kde *kde, sd_bus *bus);

#endif
