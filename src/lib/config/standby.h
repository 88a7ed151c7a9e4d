/* A file in StateDir, which `eros disable` leaves. While it exists, erosd leaves Slurm alone. */
#ifndef EROS_CONFIG_STANDBY_H
#define EROS_CONFIG_STANDBY_H

#include <stdbool.h>

#include "lib/base/error.h"

bool standby_is_on(const char *state_dir);
/* Does nothing without the folder, since erosd has then never run on this host. */
int standby_begin(const char *state_dir, struct error *error);
int standby_end(const char *state_dir, struct error *error);

#endif
