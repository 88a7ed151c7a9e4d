/* A daemon's main thread: it answers signals and keeps systemd informed. */
#ifndef EROS_BASE_SERVICE_H
#define EROS_BASE_SERVICE_H

#include <stdbool.h>

#include "lib/base/error.h"

struct service {
    char **argv;
    void *context;
    /* The watchdog is fed only while this returns true. A deadlock may simply block it. */
    bool (*is_healthy)(void *context);
    int (*check_reload)(void *context, struct error *error);
};

/* Checks for root, and sets the umask, limits and signals. Call it before starting a thread. */
int service_prepare(struct error *error);

/*
 * Announces readiness, and returns on SIGTERM or SIGINT. SIGHUP executes the installed program
 * afresh in this process. Both daemons go on from a kill at any moment, so that needs no code of
 * its own, and it also loads an upgrade.
 */
void service_run(const struct service *service);

#endif
