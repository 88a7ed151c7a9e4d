/* Commands that an admin has written in eros.conf, such as SleepCommand and GpuTest. */
#ifndef EROS_BASE_SHELL_H
#define EROS_BASE_SHELL_H

#include "lib/base/error.h"

/*
 * Runs an admin's command with /bin/sh, and with $EROS_NODE set to `node`. After `seconds` its
 * process group is killed. A failure's text ends with the last line that the command printed.
 */
int shell_run(const char *command, const char *node, int seconds, struct error *error);

#endif
