/*
 * The script writes to pipes, and a cat behind each fills the log. On a file, `echo >/dev/stderr`
 * would open it anew and erase what the agent has yet to send.
 */
#ifndef EROS_LAUNCH_RELAY_H
#define EROS_LAUNCH_RELAY_H

#include "lib/base/error.h"

struct relays {
    int output;
    int errors; /* -1 if both streams go to one log */
};

/*
 * Call with all signals blocked, so that a relay outlasts the script's last words. It counts as one
 * of the attempt's processes, so the agent waits for it before it takes the log for complete.
 */
int relays_start(struct relays *relays, const char *scratch_dir, const char *key,
                 struct error *error);
/* Makes them this process's standard output and error. */
void relays_connect(const struct relays *relays);
void relays_release(struct relays *relays);

#endif
